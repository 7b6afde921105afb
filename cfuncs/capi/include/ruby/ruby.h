/* Gathers the parts of the API, each of which needs those before it. */
#ifndef RUBY_RUBY_H
#define RUBY_RUBY_H 1

#include "ruby/defines.h"

/* `require` loads only a library that has this section, so never one that was built for CRuby. */
#ifndef LAZULI_RUNTIME
__attribute__((used, section(".note.lazuli.abi1"), aligned(4))) static const struct {
    uint32_t name_size, description_size, type;
    char name[8];
} lazuli_abi_note = {7, 0, 1, "Lazuli"};
#endif

RUBY_SYMBOL_EXPORT_BEGIN
/* clang-format off */
#include "ruby/internal/types.h"
#include "ruby/internal/functions.h"
#include "ruby/internal/value.h"
#include "ruby/internal/memory.h"
#include "ruby/internal/number.h"
#include "ruby/internal/text.h"
#include "ruby/internal/collection.h"
#include "ruby/internal/data.h"
#include "ruby/internal/call.h"
#include "ruby/internal/st.h"
#include "ruby/internal/system.h"
/* clang-format on */
RUBY_SYMBOL_EXPORT_END

#endif
