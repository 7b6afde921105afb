/* Objects that wrap a C struct. */

#define RUBY_DEFAULT_FREE ((RUBY_DATA_FUNC)(intptr_t)-1)
#define RUBY_NEVER_FREE ((RUBY_DATA_FUNC)0)
#define RUBY_TYPED_DEFAULT_FREE RUBY_DEFAULT_FREE
#define RUBY_TYPED_NEVER_FREE RUBY_NEVER_FREE

#define RUBY_TYPED_FREE_IMMEDIATELY 0x1
#define RUBY_TYPED_EMBEDDABLE 0x2
#define RUBY_TYPED_WB_PROTECTED 0x20
#define RUBY_TYPED_FROZEN_SHAREABLE 0x100
#define RUBY_TYPED_DECL_MARKING 0x4000

/* With RUBY_TYPED_DECL_MARKING, `dmark` is a list of the offsets of the struct's values. */
#define RUBY_REF_EDGE(type, field) offsetof(type, field)
#define RUBY_REF_END SIZE_MAX
#define RUBY_REFERENCES(name) static const size_t name[]
#define RUBY_REFERENCES_START(name) RUBY_REFERENCES(name) = {
#define RUBY_REFERENCES_END                                                                                            \
    RUBY_REF_END                                                                                                       \
    }
#define RUBY_REFERENCE_LIST(name) ((RUBY_DATA_FUNC)(name))
#define REF_LIST RUBY_REFERENCE_LIST

static inline struct RData *RDATA(VALUE object) {
    struct RData *data = lazuli_data(object);
    if (RB_UNLIKELY(!data)) lazuli_not_data(object);
    return data;
}

static inline bool RTYPEDDATA_P(VALUE object) {
    const struct RData *data = lazuli_data(object);
    return data && data->type;
}

#define RTYPEDDATA RDATA
#define RTYPEDDATA_P RTYPEDDATA_P
#define DATA_PTR(object) (RDATA(object)->data)
#define RTYPEDDATA_DATA DATA_PTR
#define RTYPEDDATA_GET_DATA DATA_PTR
#define RTYPEDDATA_TYPE(object) (RDATA(object)->type)
#define rb_data_object_get DATA_PTR
#define rb_data_object_alloc rb_data_object_wrap
#define rb_data_typed_object_alloc rb_data_typed_object_wrap
#define Check_TypedStruct rb_check_typeddata

static inline VALUE lazuli_with_zeroed_struct(VALUE object, size_t size) {
    DATA_PTR(object) = ruby_xcalloc(1, size);
    return object;
}

#define rb_data_object_zalloc(klass, size, mark, free)                                                                 \
    lazuli_with_zeroed_struct(rb_data_object_wrap(klass, NULL, mark, free), size)
#define rb_data_typed_object_zalloc(klass, size, data_type)                                                            \
    lazuli_with_zeroed_struct(rb_data_typed_object_wrap(klass, NULL, data_type), size)

#define LAZULI_MAKE_STRUCT(make, type, variable)                                                                       \
    __extension__({                                                                                                    \
        VALUE lazuli_made = (make);                                                                                    \
        (variable) = (type *)DATA_PTR(lazuli_made);                                                                    \
        (void)(variable);                                                                                              \
        lazuli_made;                                                                                                   \
    })

#define Data_Wrap_Struct(klass, mark, free, data) rb_data_object_wrap(klass, data, mark, free)
#define Data_Make_Struct(klass, type, mark, free, variable)                                                            \
    LAZULI_MAKE_STRUCT(rb_data_object_zalloc(klass, sizeof(type), mark, free), type, variable)
#define Data_Get_Struct(object, type, variable) ((variable) = (type *)DATA_PTR(object))

#define TypedData_Wrap_Struct(klass, data_type, data) rb_data_typed_object_wrap(klass, data, data_type)
#define TypedData_Make_Struct(klass, type, data_type, variable)                                                        \
    LAZULI_MAKE_STRUCT(rb_data_typed_object_zalloc(klass, sizeof(type), data_type), type, variable)
#define TypedData_Get_Struct(object, type, data_type, variable)                                                        \
    ((variable) = (type *)rb_check_typeddata(object, data_type))
