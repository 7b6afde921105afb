/* Atomic operations on a variable. Each that has a result gives the value from before. */
#ifndef RUBY_ATOMIC_H
#define RUBY_ATOMIC_H 1

typedef unsigned int rb_atomic_t;

#define RUBY_ATOMIC_LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_SEQ_CST)
#define RUBY_ATOMIC_SET(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_SEQ_CST)
#define RUBY_ATOMIC_EXCHANGE(variable, value) __atomic_exchange_n(&(variable), value, __ATOMIC_SEQ_CST)
#define RUBY_ATOMIC_CAS(variable, expected, value) __sync_val_compare_and_swap(&(variable), expected, value)
#define RUBY_ATOMIC_FETCH_ADD(variable, amount) __atomic_fetch_add(&(variable), amount, __ATOMIC_SEQ_CST)
#define RUBY_ATOMIC_FETCH_SUB(variable, amount) __atomic_fetch_sub(&(variable), amount, __ATOMIC_SEQ_CST)
#define RUBY_ATOMIC_OR(variable, bits) ((void)__atomic_fetch_or(&(variable), bits, __ATOMIC_SEQ_CST))
#define RUBY_ATOMIC_ADD(variable, amount) ((void)RUBY_ATOMIC_FETCH_ADD(variable, amount))
#define RUBY_ATOMIC_SUB(variable, amount) ((void)RUBY_ATOMIC_FETCH_SUB(variable, amount))
#define RUBY_ATOMIC_INC(variable) RUBY_ATOMIC_ADD(variable, 1)
#define RUBY_ATOMIC_DEC(variable) RUBY_ATOMIC_SUB(variable, 1)

#define RUBY_ATOMIC_SIZE_ADD RUBY_ATOMIC_ADD
#define RUBY_ATOMIC_SIZE_SUB RUBY_ATOMIC_SUB
#define RUBY_ATOMIC_SIZE_INC RUBY_ATOMIC_INC
#define RUBY_ATOMIC_SIZE_DEC RUBY_ATOMIC_DEC
#define RUBY_ATOMIC_SIZE_EXCHANGE RUBY_ATOMIC_EXCHANGE
#define RUBY_ATOMIC_SIZE_CAS RUBY_ATOMIC_CAS
#define RUBY_ATOMIC_PTR_LOAD RUBY_ATOMIC_LOAD
#define RUBY_ATOMIC_PTR_SET RUBY_ATOMIC_SET
#define RUBY_ATOMIC_PTR_EXCHANGE RUBY_ATOMIC_EXCHANGE
#define RUBY_ATOMIC_PTR_CAS RUBY_ATOMIC_CAS
#define RUBY_ATOMIC_VALUE_SET RUBY_ATOMIC_SET
#define RUBY_ATOMIC_VALUE_EXCHANGE RUBY_ATOMIC_EXCHANGE
#define RUBY_ATOMIC_VALUE_CAS RUBY_ATOMIC_CAS

#endif
