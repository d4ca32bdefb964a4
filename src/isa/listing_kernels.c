/* Divides an AMD listing into kernels. */
#include <string.h>

#include "base/text.h"
#include "isa/facts.h"
#include "isa/listing.h"
#include "isa/metadata.h"
#include "isa/operands.h"

static bool is_padding(const struct isa_instruction *instruction)
{
    /* The last is a word of zeros. */
    return strcmp(instruction->text, "s_nop 0") == 0 || strcmp(instruction->text, "s_code_end") == 0 ||
           strcmp(instruction->text, "v_cndmask_b32_e32 v0, s0, v0, vcc") == 0;
}

void listing_cut(const struct listing *listing, size_t first, size_t end, struct arena *arena,
                 struct isa_kernel *kernel)
{
    const struct isa_instruction *all = listing->instructions.items;
    size_t last = end;
    while (last > first && is_padding(&all[last - 1]))
        last--;
    if (last > first && !operands_falls_through(&all[last - 1]))
        end = last;
    kernel->instruction_count = end - first;
    kernel->instructions = arena_alloc(arena, end - first + 1, sizeof *all);
    for (size_t i = first; i < end; i++) {
        struct isa_instruction *instruction = &kernel->instructions[i - first];
        *instruction = all[i];
        bool stays_inside = all[i].target >= (int64_t)first && all[i].target < (int64_t)end;
        instruction->target = stays_inside ? all[i].target - (int64_t)first : ISA_ABSENT;
        if (all[i].offset != ISA_ABSENT && all[first].offset != ISA_ABSENT)
            instruction->offset -= all[first].offset;
    }
}

/* Without directives, a function starts at a label that neither a branch nor the code before it reaches. */
static bool starts_function(const struct listing *listing, const struct listing_label *label, const bool *is_target)
{
    if (listing->declared.count)
        return names_find(&listing->declared, label->name) != NAME_ABSENT;
    size_t before = label->index;
    enum { LONGEST_PADDING = 1024 };
    while (before && label->index - before < LONGEST_PADDING && is_padding(&listing->instructions.items[before - 1]))
        before--;
    return !before || (!is_target[label->index] && !operands_falls_through(&listing->instructions.items[before - 1]));
}

static void add_kernel(const struct listing *listing, const char *name, size_t first, size_t end,
                       struct isa_object *object)
{
    struct isa_kernel *kernel = isa_object_add(object, ISA_AMD, listing->arch, name);
    kernel->code_object_version = listing->code_object_version;
    kernel->xnack = listing->xnack;
    kernel->is_function = listing->settings.count > 0;
    listing_cut(listing, first, end, &object->arena, kernel);
    if (listing->unexpanded)
        kernel->missing = arena_printf(&object->arena,
                                       "%s, which rafter does not expand; assemble the listing (clang -c "
                                       "--target=amdgcn-amd-amdhsa -mcpu=%s) and give the object",
                                       listing->unexpanded, listing->arch);
}

static void divide(const struct listing *listing, struct isa_object *object)
{
    size_t count = listing->instructions.count, first = 0;
    bool *is_target = memory_alloc(count + 1, sizeof *is_target);
    for (size_t i = 0; i < count; i++)
        if (listing->instructions.items[i].target != ISA_ABSENT)
            is_target[listing->instructions.items[i].target] = true;
    const char *name = NULL;
    for (size_t i = 0; i < listing->labels.count; i++) {
        const struct listing_label *label = &listing->labels.items[i];
        if (label->index == count || !starts_function(listing, label, is_target))
            continue;
        if (label->index > first)
            add_kernel(listing, name ? name : "(unnamed)", first, label->index, object);
        if (label->index > first || !name)
            name = label->name;
        first = label->index;
    }
    add_kernel(listing, name ? name : "(unnamed)", first, count, object);
    free(is_target);
}

static void apply_setting(const struct listing_setting *setting, struct isa_kernel *kernel)
{
    struct isa_resources *resources = &kernel->resources;
    kernel->is_function = false;
    if (strcmp(setting->name, "group_segment_fixed_size") == 0)
        resources->shared_bytes = setting->value;
    else if (strcmp(setting->name, "private_segment_fixed_size") == 0)
        resources->scratch_bytes = setting->value;
    else if (strcmp(setting->name, "next_free_vgpr") == 0)
        resources->registers = resources->allocated_registers = setting->value;
    else if (strcmp(setting->name, "accum_offset") == 0)
        resources->accum_offset = setting->value;
    else if (strcmp(setting->name, "wavefront_size32") == 0)
        resources->wave_size = setting->value ? 32 : 64;
    else if (strcmp(setting->name, "workgroup_processor_mode") == 0)
        resources->paired_units = setting->value != 0;
}

static void apply_settings(const struct listing *listing, struct isa_object *object)
{
    const struct amd_target *target = facts_target_named(listing->arch);
    struct isa_kernel **by_name = memory_alloc(listing->declared.count, sizeof *by_name);
    for (size_t i = 0; i < object->kernels.count; i++) {
        uint32_t name = names_find(&listing->declared, object->kernels.items[i].symbol);
        if (name != NAME_ABSENT)
            by_name[name] = &object->kernels.items[i];
    }
    for (size_t i = 0; i < listing->settings.count; i++) {
        struct isa_kernel *kernel = by_name[names_find(&listing->declared, listing->settings.items[i].kernel)];
        if (kernel)
            apply_setting(&listing->settings.items[i], kernel);
    }
    free(by_name);
    metadata_apply(listing->metadata, object);
    for (size_t i = 0; target && i < object->kernels.count; i++) {
        struct isa_resources *resources = &object->kernels.items[i].resources;
        int64_t step = target->register_step * (resources->wave_size == 32 ? 2 : 1);
        if (resources->allocated_registers != ISA_ABSENT)
            resources->allocated_registers =
                resources->allocated_registers ? (resources->allocated_registers + step - 1) / step * step : step;
    }
}

static bool has_instructions(const struct listing *listing)
{
    for (size_t i = 0; i < listing->instructions.count; i++)
        if (listing->instructions.items[i].kind != CLASS_UNDECODED)
            return true;
    return false;
}

int listing_read_amd(char *text, const char *arch, struct isa_object *object, struct error *err)
{
    struct listing listing;
    int status = listing_parse(&object->arena, text, &listing, err);
    if (!listing.arch)
        listing.arch = arch;
    if (status == 0 && has_instructions(&listing)) {
        if (listing.arch) {
            divide(&listing, object);
            apply_settings(&listing, object);
        } else {
            status = error_usage(err, "the listing has no .amdgcn_target line; name its architecture with --arch");
        }
    }
    listing_free(&listing);
    return status;
}
