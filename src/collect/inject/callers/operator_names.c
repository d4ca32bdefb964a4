#include "collect/inject/callers/operator_names.h"

#include <stdio.h>

#include "base/hash.h"
#include "collect/inject/callers/definitions.h"
#include "collect/inject/callers/table.h"
#include "collect/inject/callers/torch.h"

static struct table known_names; /* by the hash of a name: its text, and above that its kind */

static bool starts_with(const char *name, const char *start)
{
    return strncmp(name, start, strlen(start)) == 0;
}

static bool is_among(const char *name, const char *list)
{
    char word[32];
    return starts_with(name, "aten::") &&
           (size_t)snprintf(word, sizeof word, " %s ", name + strlen("aten::")) < sizeof word && strstr(list, word);
}

/* as_strided is a view, but is nearly always called by another. */
static enum operator_kind kind_of(const char *name)
{
    if (is_among(name, " t transpose permute view expand select slice unsqueeze squeeze detach alias _unsafe_view "
                       "_reshape_alias "))
        return OPERATOR_VIEW;
    if (is_among(name, " as_strided empty empty_strided empty_like resolve_conj resolve_neg result_type narrow reshape "
                       "contiguous to linear matmul layer_norm scaled_dot_product_attention "))
        return OPERATOR_WRAPPER;
    if (strcmp(name, "record_param_comms") == 0) /* around NCCL's launches, where it would hide the collective's name */
        return OPERATOR_WRAPPER;
    if (starts_with(name, "autograd::engine::evaluate_function"))
        return OPERATOR_ENGINE;
    if (strstr(name, "conv") || strstr(name, "attention"))
        return OPERATOR_WITH_SCALARS;
    return strstr(name, "mm") ? OPERATOR_PRODUCT : OPERATOR_PLAIN;
}

struct operator_name operator_name_of(struct operator_names *names, const char *record)
{
    const char *text = torch.name(record);
    __typeof__(*names->recent) *recent = &names->recent[hash_mix(0, (uintptr_t)text) >> 56];
    if (recent->address == text)
        return recent->name;
    size_t length = strlen(text);
    uint64_t key = hash_bytes(text, length), known = table_get(&known_names, key);
    if (!known) {
        known = (uint64_t)kind_of(text) << 32 | define_text(text, length);
        table_put(&known_names, key, known);
    }
    struct operator_name name = {(uint32_t)known, (uint32_t)(known >> 32)};
    /* Only the schemas of PyTorch's own operators last for ever. Any other name's address is soon used again. */
    if (torch.has_schema && record[torch.has_schema] == 1 && starts_with(text, "aten::")) {
        recent->address = text;
        recent->name = name;
    }
    return name;
}
