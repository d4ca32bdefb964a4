/* Chooses the kernels to annotate, and says what each of them lacks. */
#include "diagnose/annotation.h"

#include <math.h>

#include "base/symbol.h"
#include "base/text.h"
#include "query/pattern.h"

static const char *name_of(const struct recording *recording, const struct code_profile *profile)
{
    if (profile->kernel != UNKNOWN)
        return recording->kernels.items[profile->kernel];
    return profile->function ? profile->function->symbol : "(unknown kernel)";
}

/* In the order of the ranks; then the code that no launch is known to have run, by its samples. */
static void list_kernels(struct annotation *annotation)
{
    const struct recording *recording = annotation->index.recording;
    const struct ranking *ranking = &annotation->ranking;
    const struct code_profile *profiles = annotation->index.profiles.items;
    size_t count = annotation->index.profiles.count;
    bool *is_listed = memory_alloc(count, sizeof *is_listed);
    for (size_t rank = 0; rank < ranking->kernels.count; rank++) {
        const struct group *group = &ranking->kernels.items[rank];
        const struct code_profile *profile = code_index_find(
            &annotation->index, recording_shape(recording, group->shape), group->build <= 1, group->build_count <= 1);
        if (!profile || is_listed[profile - profiles])
            continue;
        is_listed[profile - profiles] = true;
        *ARRAY_PUSH(annotation->kernels) =
            (struct annotated_kernel){.profile = profile,
                                      .group = group,
                                      .name = group->name,
                                      .short_name = group->short_name,
                                      .time_share = 100 * group->total_ns / ranking->total_ns};
    }
    for (size_t i = 0; i < count; i++) {
        if (is_listed[i])
            continue;
        const char *name = symbol_demangle(&annotation->arena, name_of(recording, &profiles[i]));
        bool is_named = profiles[i].kernel != UNKNOWN || profiles[i].function;
        *ARRAY_PUSH(annotation->kernels) = (struct annotated_kernel){
            .profile = &profiles[i],
            .name = name,
            .short_name = is_named ? symbol_shorten(&annotation->arena, name, SYMBOL_USUAL_DEPTH) : name,
            .time_share = NAN};
    }
    free(is_listed);
}

/* A rank also takes the kernel's code that has no rank of its own, such as its thread trace beside its samples. */
static int mark_word(struct annotation *annotation, const char *word, bool *is_chosen, struct error *err)
{
    const struct ranking *ranking = &annotation->ranking;
    int64_t number = 0;
    bool is_number = text_to_integer(word, &number), has_samples = false;
    bool *ranks = memory_alloc(ranking->kernels.count, sizeof *ranks);
    int status = ranking->kernels.count ? ranking_mark(ranking, word, ranks, true, err)
                                        : error_set(err, "no sampled kernel matches '%s'", word);
    struct pattern pattern;
    pattern_compile(&pattern, word);
    for (size_t i = 0; i < annotation->kernels.count; i++) {
        const struct annotated_kernel *kernel = &annotation->kernels.items[i];
        bool matches = kernel->group ? ranks[kernel->group->rank]
                       : !is_number  ? pattern_matches(&pattern, kernel->name) ||
                                          pattern_matches(&pattern, name_of(ranking->recording, kernel->profile))
                       : ranking->kernels.count
                           ? status == 0 && kernel->profile->is_traced && (size_t)number < ranking->kernels.count &&
                                 ranking->kernels.items[number].kernel == kernel->profile->kernel
                           : (size_t)number == i;
        is_chosen[i] |= matches;
        has_samples |= matches;
    }
    pattern_free(&pattern);
    free(ranks);
    if (has_samples || status < 0)
        return has_samples ? 0 : -1;
    return error_set(err, "no PC samples fell in the kernel '%s'; profile with -b pc to sample for the whole run",
                     word);
}

static int choose_kernels(struct annotation *annotation, const struct annotation_request *request, struct error *err)
{
    bool *is_chosen = memory_alloc(annotation->kernels.count, sizeof *is_chosen);
    bool takes_all = !request->kernels || !*request->kernels;
    int status = 0;
    for (const char *const *word = request->kernels; status == 0 && !takes_all && *word; word++)
        status = mark_word(annotation, *word, is_chosen, err);
    size_t kept = 0;
    for (size_t i = 0; i < annotation->kernels.count; i++) {
        const struct group *group = annotation->kernels.items[i].group;
        if (request->ranks ? group && request->ranks[group->rank] : takes_all || is_chosen[i])
            annotation->kernels.items[kept++] = annotation->kernels.items[i];
    }
    annotation->left_out = request->most_kernels && kept > request->most_kernels ? kept - request->most_kernels : 0;
    annotation->kernels.count = kept - annotation->left_out;
    free(is_chosen);
    return status;
}

static void note_missing_code(struct annotated_kernel *kernel)
{
    const struct code_profile *profile = kernel->profile;
    bool is_nvidia = profile->routine.vendor == ISA_NVIDIA;
    if (!profile->has_code)
        names_add(&kernel->notes,
                  "The recording lacks this kernel's code, so there are only offsets, and stalls stay on "
                  "the instructions that wait.");
    else if (!profile->has_order)
        names_add(&kernel->notes, "These samples have no offsets, so stalls stay on the instructions that wait. "
                                  "rocprofv3 writes offsets with --output-format json.");
    else if (!profile->routine.is_whole)
        names_add(&kernel->notes, "Only the sampled instructions are known, so a wait for an access that was never "
                                  "sampled stays where it is. rafter profile -b pc keeps the whole code.");
    if (profile->has_code && !profile->has_lines)
        names_add(&kernel->notes, is_nvidia
                                      ? "The code has no line table. To get source lines, compile with -lineinfo; "
                                        "NVIDIA's libraries have none."
                                      : "The code has no line table. To get source lines, compile with "
                                        "-gline-tables-only or -g.");
}

/* Of the files that lack their text, only the one with the hottest line is named. */
static void note_missing_text(struct annotated_kernel *kernel, struct arena *arena)
{
    bool is_said = false;
    for (size_t i = 0; i < kernel->line_count && kernel->lines[i].cost.share >= 1; i++) {
        const struct annotated_line *line = &kernel->lines[i];
        if (line->file && line->file->missing && !is_said)
            names_add(&kernel->notes,
                      arena_printf(arena, "There is no text for %s: %s. --source-dir can name a folder that has it.",
                                   line->source->file, line->file->missing));
        if (line->file && line->file->is_from_disk)
            names_add(&kernel->notes,
                      arena_printf(arena, "The recording does not keep %s, so it is shown as it is now.",
                                   basename(line->source->file)));
        is_said |= line->file && line->file->missing;
    }
}

int annotation_make(const struct recording *recording, const struct annotation_request *request, struct annotation *out,
                    struct error *err)
{
    *out = (struct annotation){0};
    if (code_index_make(recording, &out->index, err) < 0)
        return -1;
    if (!out->index.profiles.count)
        return error_set(err, "the recording holds no PC samples or thread trace; profile with -b pc to sample for "
                              "the whole run");
    out->index.sources.reads_disk = !request->skips_source;
    out->index.sources.folder = request->source_folder;
    if (ranking_make(recording, &out->ranking, err) < 0)
        return -1;
    list_kernels(out);
    if (choose_kernels(out, request, err) < 0)
        return -1;
    for (struct annotated_kernel *kernel = out->kernels.items; kernel < out->kernels.items + out->kernels.count;
         kernel++) {
        if (code_profile_load(&out->index, &out->index.profiles.items[kernel->profile - out->index.profiles.items],
                              err) < 0)
            return -1;
        annotation_sum(out, kernel);
        note_missing_code(kernel);
        if (!request->skips_source)
            note_missing_text(kernel, &out->arena);
    }
    return request->skips_operands ? 0 : annotation_disassemble(out, request->shows_instructions, err);
}

void annotation_free(struct annotation *annotation)
{
    for (size_t i = 0; i < annotation->kernels.count; i++)
        names_free(&annotation->kernels.items[i].notes);
    free(annotation->kernels.items);
    ranking_free(&annotation->ranking);
    code_index_free(&annotation->index);
    arena_free(&annotation->arena);
}
