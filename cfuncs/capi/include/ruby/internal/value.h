/* Immediate values, and telling one kind of value from another. Only the tags are compiled into an extension. */

enum ruby_special_consts {
    RUBY_Qfalse = 0x00,
    RUBY_Qnil = 0x04,
    RUBY_Qtrue = 0x14,
    RUBY_Qundef = 0x24,
    RUBY_IMMEDIATE_MASK = 0x07,
    RUBY_FIXNUM_FLAG = 0x01,
    RUBY_FLONUM_MASK = 0x03,
    RUBY_FLONUM_FLAG = 0x02,
    RUBY_SYMBOL_FLAG = 0x0c,
    RUBY_SPECIAL_SHIFT = 8
};
#define Qfalse ((VALUE)RUBY_Qfalse)
#define Qnil ((VALUE)RUBY_Qnil)
#define Qtrue ((VALUE)RUBY_Qtrue)
#define Qundef ((VALUE)RUBY_Qundef)
#define FIXNUM_FLAG RUBY_FIXNUM_FLAG

enum ruby_value_type {
    RUBY_T_NONE = 0,
    RUBY_T_OBJECT = 1,
    RUBY_T_CLASS = 2,
    RUBY_T_MODULE = 3,
    RUBY_T_FLOAT = 4,
    RUBY_T_STRING = 5,
    RUBY_T_REGEXP = 6,
    RUBY_T_ARRAY = 7,
    RUBY_T_HASH = 8,
    RUBY_T_STRUCT = 9,
    RUBY_T_BIGNUM = 10,
    RUBY_T_FILE = 11,
    RUBY_T_DATA = 12,
    RUBY_T_MATCH = 13,
    RUBY_T_COMPLEX = 14,
    RUBY_T_RATIONAL = 15,
    RUBY_T_NIL = 17,
    RUBY_T_TRUE = 18,
    RUBY_T_FALSE = 19,
    RUBY_T_SYMBOL = 20,
    RUBY_T_FIXNUM = 21,
    RUBY_T_UNDEF = 22,
    RUBY_T_IMEMO = 26,
    RUBY_T_NODE = 27,
    RUBY_T_ICLASS = 28,
    RUBY_T_ZOMBIE = 29,
    RUBY_T_MOVED = 30,
    RUBY_T_MASK = 31
};
#define T_NONE RUBY_T_NONE
#define T_OBJECT RUBY_T_OBJECT
#define T_CLASS RUBY_T_CLASS
#define T_MODULE RUBY_T_MODULE
#define T_FLOAT RUBY_T_FLOAT
#define T_STRING RUBY_T_STRING
#define T_REGEXP RUBY_T_REGEXP
#define T_ARRAY RUBY_T_ARRAY
#define T_HASH RUBY_T_HASH
#define T_STRUCT RUBY_T_STRUCT
#define T_BIGNUM RUBY_T_BIGNUM
#define T_FILE RUBY_T_FILE
#define T_DATA RUBY_T_DATA
#define T_MATCH RUBY_T_MATCH
#define T_COMPLEX RUBY_T_COMPLEX
#define T_RATIONAL RUBY_T_RATIONAL
#define T_NIL RUBY_T_NIL
#define T_TRUE RUBY_T_TRUE
#define T_FALSE RUBY_T_FALSE
#define T_SYMBOL RUBY_T_SYMBOL
#define T_FIXNUM RUBY_T_FIXNUM
#define T_UNDEF RUBY_T_UNDEF
#define T_IMEMO RUBY_T_IMEMO
#define T_NODE RUBY_T_NODE
#define T_ICLASS RUBY_T_ICLASS
#define T_ZOMBIE RUBY_T_ZOMBIE
#define T_MOVED RUBY_T_MOVED
#define T_MASK RUBY_T_MASK

#define RB_TEST(value) (((VALUE)(value) & ~Qnil) != 0)
#define RB_NIL_P(value) ((VALUE)(value) == Qnil)
#define RB_UNDEF_P(value) ((VALUE)(value) == Qundef)
#define RB_FIXNUM_P(value) (((VALUE)(value)&RUBY_FIXNUM_FLAG) != 0)
#define RB_FLONUM_P(value) (((VALUE)(value)&RUBY_FLONUM_MASK) == RUBY_FLONUM_FLAG)
#define RB_SYMBOL_P(value) (((VALUE)(value)&0xff) == RUBY_SYMBOL_FLAG)
#define RB_IMMEDIATE_P(value) (((VALUE)(value)&RUBY_IMMEDIATE_MASK) != 0)
#define RB_STATIC_SYM_P RB_SYMBOL_P
#define RB_DYNAMIC_SYM_P(value) ((void)(value), false)
#define RTEST RB_TEST
#define NIL_P RB_NIL_P
#define FIXNUM_P RB_FIXNUM_P
#define FLONUM_P RB_FLONUM_P
#define SYMBOL_P RB_SYMBOL_P
#define STATIC_SYM_P RB_STATIC_SYM_P
#define DYNAMIC_SYM_P RB_DYNAMIC_SYM_P
#define IMMEDIATE_P RB_IMMEDIATE_P

static inline bool RB_SPECIAL_CONST_P(VALUE value) { return value == Qfalse || RB_IMMEDIATE_P(value); }
#define SPECIAL_CONST_P RB_SPECIAL_CONST_P
#define rb_special_const_p(value) (RB_SPECIAL_CONST_P(value) ? Qtrue : Qfalse)

static inline enum ruby_value_type rb_type(VALUE value) {
    return RB_FIXNUM_P(value) ? T_FIXNUM : (enum ruby_value_type)lazuli_type(value);
}
#define TYPE(value) ((int)rb_type(value))
#define RB_BUILTIN_TYPE rb_type
#define BUILTIN_TYPE rb_type
#define RB_TYPE_P(value, type) (TYPE(value) == (int)(type))
#define rb_type_p RB_TYPE_P
#define RB_FLOAT_TYPE_P(value) RB_TYPE_P(value, T_FLOAT)
#define Check_Type(value, type) rb_check_type(value, type)

static inline bool rb_integer_type_p(VALUE value) { return RB_FIXNUM_P(value) || RB_TYPE_P(value, T_BIGNUM); }
#define RB_INTEGER_TYPE_P rb_integer_type_p

#define CLASS_OF rb_class_of
#define RBASIC_CLASS rb_class_of
#define RCLASS_SUPER rb_class_get_superclass

/* Only an object that wraps a struct has the flags that are for users. */
enum ruby_fl_type { RUBY_FL_SHAREABLE = 1 << 8, RUBY_FL_FREEZE = 1 << 11, RUBY_FL_USHIFT = 12 };
#define FL_SHAREABLE ((VALUE)RUBY_FL_SHAREABLE)
#define FL_FREEZE ((VALUE)RUBY_FL_FREEZE)
#define FL_USHIFT RUBY_FL_USHIFT
#define FL_USER0 ((VALUE)1 << (FL_USHIFT + 0))
#define FL_USER1 ((VALUE)1 << (FL_USHIFT + 1))
#define FL_USER2 ((VALUE)1 << (FL_USHIFT + 2))
#define FL_USER3 ((VALUE)1 << (FL_USHIFT + 3))
#define FL_USER4 ((VALUE)1 << (FL_USHIFT + 4))
#define FL_USER5 ((VALUE)1 << (FL_USHIFT + 5))
#define FL_USER6 ((VALUE)1 << (FL_USHIFT + 6))
#define FL_USER7 ((VALUE)1 << (FL_USHIFT + 7))
#define FL_SINGLETON FL_USER1
#define RBASIC_FLAGS lazuli_flags
#define RBASIC_SET_FLAGS lazuli_set_flags
#define RB_FL_ABLE(value) (!RB_SPECIAL_CONST_P(value))
#define RB_FL_TEST(value, flags) (lazuli_flags(value) & (flags))

static inline void RB_FL_SET(VALUE value, VALUE flags) { lazuli_set_flags(value, lazuli_flags(value) | flags); }
static inline void RB_FL_UNSET(VALUE value, VALUE flags) { lazuli_set_flags(value, lazuli_flags(value) & ~flags); }
#define RB_FL_TEST_RAW RB_FL_TEST
#define FL_ABLE RB_FL_ABLE
#define FL_TEST RB_FL_TEST
#define FL_TEST_RAW RB_FL_TEST
#define FL_ANY RB_FL_TEST
#define FL_ALL(value, flags) (RB_FL_TEST(value, flags) == (flags))
#define FL_SET RB_FL_SET
#define FL_SET_RAW RB_FL_SET
#define FL_UNSET RB_FL_UNSET
#define FL_UNSET_RAW RB_FL_UNSET

/* A copy of what CRuby has in an object's header, which can only be read. */
struct RBasic {
    const VALUE flags;
    const VALUE klass;
#ifdef __cplusplus
    const RBasic *operator->() const { return this; }
#endif
};
#ifdef __cplusplus
#define RBASIC(value) (RBasic{lazuli_flags(value) | rb_type(value), rb_class_of(value)})
#else
#define RBASIC(value) (&(const struct RBasic){lazuli_flags(value) | rb_type(value), rb_class_of(value)})
#endif

#define RB_OBJ_FROZEN(value) RB_TEST(rb_obj_frozen_p(value))
#define RB_OBJ_FREEZE(value) ((void)rb_obj_freeze(value))
#define RB_OBJ_FROZEN_RAW RB_OBJ_FROZEN
#define OBJ_FROZEN RB_OBJ_FROZEN
#define OBJ_FROZEN_RAW RB_OBJ_FROZEN
#define OBJ_FREEZE RB_OBJ_FREEZE
#define OBJ_FREEZE_RAW RB_OBJ_FREEZE
#define rb_obj_freeze_inline RB_OBJ_FREEZE
#define rb_check_frozen_inline rb_check_frozen
#define RB_OBJ_INIT_COPY(copy, original) ((copy) != (original) && (rb_obj_init_copy(copy, original), 1))
#define OBJ_INIT_COPY RB_OBJ_INIT_COPY

/* Objects never move, and only ObjectSpace could tell a hidden one. */
static inline VALUE lazuli_same(VALUE value) { return value; }
#define rb_obj_hide lazuli_same
#define rb_obj_reveal(value, klass) ((void)(klass), lazuli_same(value))
