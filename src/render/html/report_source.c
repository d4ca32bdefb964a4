#include "render/html/report_source.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/symbol.h"
#include "diagnose/annotation.h"

enum {
    HOT_LIMIT = 40,                /* lines of one kernel */
    INSTRUCTIONS_OF_A_KERNEL = 16, /* that has no lines */
    INSTRUCTIONS_OF_A_LINE = 4,
    CONTEXT_LINES = 3,
    CONTEXT_BUDGET_BYTES = 1000000, /* once a run's lines take this much, further kernels get no context */
    TEXT_LIMIT_BYTES = 240,
    FEW_SAMPLES = 100,
};

static const double least_share = 0.05; /* in %; less would be shown as 0.0 */

struct sheet {
    const struct report_source_request *request;
    struct report_pool *pool;
    size_t text_bytes;
    struct arena arena;
};

static int pooled(struct sheet *sheet, const char *text)
{
    return report_pool_string(sheet->pool, text ? symbol_abridge(&sheet->arena, text, TEXT_LIMIT_BYTES) : "");
}

/* [share, as text, [[words, percent, as text], ...]]; the texts are pool indices. */
static json_t *cost_json(struct sheet *sheet, const struct cost *cost)
{
    json_t *stalls = json_array();
    for (const struct stall_share *stall = cost->stalls.items;
         stall && stall < cost->stalls.items + cost->stalls.count && stall->percent >= 0.5; stall++)
        json_array_append_new(stalls, json_pack("[i,o,i]", pooled(sheet, stall->state->words),
                                                json_out_number(round(10 * stall->percent) / 10),
                                                pooled(sheet, arena_printf(&sheet->arena, "%.0f %%", stall->percent))));
    return json_pack("[o,i,o]", json_out_number(cost->share),
                     pooled(sheet, arena_printf(&sheet->arena, "%.1f %%", cost->share)), stalls);
}

static int by_falling_share(const void *left, const void *right)
{
    const struct annotated_instruction *a = left, *b = right;
    return a->cost.share != b->cost.share ? (a->cost.share < b->cost.share ? 1 : -1)
                                          : (a->operation > b->operation) - (a->operation < b->operation);
}

static int by_place_in_code(const void *left, const void *right)
{
    const struct annotated_instruction *a = left, *b = right;
    return (a->operation > b->operation) - (a->operation < b->operation);
}

static bool is_at(const struct isa_source *source, const char *file, int64_t line)
{
    return source && file && source->line == line && strcmp(source->file, file) == 0;
}

/* The hottest instructions of a line, or with NULL of the kernel, in the order of the code: [offset, text, cost]. */
static json_t *instructions_json(struct sheet *sheet, const struct annotated_kernel *kernel,
                                 const struct isa_source *line, size_t most)
{
    ARRAY(struct annotated_instruction) hot = {0};
    json_t *rows = json_array();
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const struct isa_source *source = kernel->instructions[i].operation->source;
        if (kernel->instructions[i].cost.share >= least_share &&
            (!line || (source && is_at(source->own, line->file, line->line))))
            *ARRAY_PUSH(hot) = kernel->instructions[i];
    }
    if (!hot.count)
        return rows;
    qsort(hot.items, hot.count, sizeof *hot.items, by_falling_share);
    hot.count = hot.count < most ? hot.count : most;
    qsort(hot.items, hot.count, sizeof *hot.items, by_place_in_code);
    for (const struct annotated_instruction *one = hot.items; one < hot.items + hot.count; one++) {
        int64_t offset = one->operation->offset;
        json_array_append_new(
            rows,
            json_pack("[s,i,o]",
                      offset == UNKNOWN ? "" : arena_printf(&sheet->arena, "0x%04llx", (unsigned long long)offset),
                      pooled(sheet, one->text), cost_json(sheet, &one->cost)));
    }
    free(hot.items);
    return rows;
}

/* [number, text], and for a line with samples also [cost, instructions]. */
static json_t *line_json(struct sheet *sheet, const struct annotated_kernel *kernel, const struct annotated_line *first,
                         int64_t number)
{
    bool has_text = !sheet->request->skips_text && number > 0 && (size_t)number <= first->file->line_count;
    int text = pooled(sheet, has_text ? first->file->lines[number - 1] : "");
    json_t *row = json_pack("[I,i]", (json_int_t)number, text);
    sheet->text_bytes += strlen(sheet->pool->strings.items[text]);
    for (const struct annotated_line *line = first; line < kernel->lines + kernel->line_count; line++) {
        if (line->file != first->file || line->source->line != number || line->cost.share < least_share)
            continue;
        json_array_append_new(row, cost_json(sheet, &line->cost));
        bool is_hot = line < kernel->lines + HOT_LIMIT;
        json_array_append_new(row, instructions_json(sheet, kernel, line->source, is_hot ? INSTRUCTIONS_OF_A_LINE : 0));
    }
    return row;
}

static int by_number(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static size_t hot_line_count(const struct annotated_kernel *kernel)
{
    size_t count = 0;
    while (count < kernel->line_count && count < HOT_LIMIT && kernel->lines[count].cost.share >= least_share)
        count++;
    return count;
}

/* The hot lines of the file that `first` is the hottest of, those that findings name, and the lines around them. */
static json_t *file_json(struct sheet *sheet, const struct annotated_kernel *kernel, const struct advice *advice,
                         const struct annotated_line *first)
{
    ARRAY(int64_t) wanted = {0};
    *ARRAY_PUSH(wanted) = first->source->line;
    for (const struct annotated_line *line = first, *end = kernel->lines + hot_line_count(kernel); line < end; line++)
        if (line->file == first->file)
            *ARRAY_PUSH(wanted) = line->source->line;
    for (size_t i = 0; i < advice->count; i++) {
        const struct code_place *place = advice->findings[i].place;
        if (place && place->file && strcmp(place->file, first->source->file) == 0)
            *ARRAY_PUSH(wanted) = place->line;
    }
    qsort(wanted.items, wanted.count, sizeof *wanted.items, by_number);
    bool has_context = !sheet->request->skips_text && sheet->text_bytes < CONTEXT_BUDGET_BYTES;
    json_t *rows = json_array();
    for (size_t i = 0; i < wanted.count; i++) {
        int64_t number = wanted.items[i], last = (int64_t)first->file->line_count;
        int64_t reach = has_context && number > 0 && number <= last ? CONTEXT_LINES : 0;
        json_t *before = json_array_get(json_array_get(rows, json_array_size(rows) - 1), 0);
        for (int64_t step = -reach; step <= reach; step++)
            if ((!before || number + step > json_integer_value(before)) &&
                (!step || (number + step > 0 && number + step <= last)))
                json_array_append_new(rows, line_json(sheet, kernel, first, number + step));
    }
    free(wanted.items);
    return json_pack("{s:o,s:o}", "path", json_out_text(first->source->file), "lines", rows);
}

static json_t *source_json(struct sheet *sheet, const struct annotated_kernel *kernel, const struct advice *advice)
{
    const struct code_profile *profile = kernel->profile;
    json_t *files = json_array(), *notes = json_array();
    struct names paths = {0};
    for (size_t i = 0, count = hot_line_count(kernel); i < count; i++) {
        const struct annotated_line *line = &kernel->lines[i];
        size_t known = paths.count;
        if (!line->source)
            json_array_append_new(notes,
                                  json_sprintf("%.1f %% is on instructions that have no line.", line->cost.share));
        else if (names_add(&paths, line->source->file) == known)
            json_array_append_new(files, file_json(sheet, kernel, advice, line));
    }
    names_free(&paths);
    if (kernel->line_count > HOT_LIMIT && kernel->lines[HOT_LIMIT].cost.share >= least_share)
        json_array_append_new(
            notes, json_sprintf("These are the %d lines with the most time, and their neighbours.", HOT_LIMIT));
    if (!profile->is_traced && profile->total < FEW_SAMPLES)
        json_array_append_new(notes, json_string("With so few samples, the shares are rough."));
    for (size_t i = 0; i < kernel->notes.count; i++)
        json_array_append_new(notes, json_out_text(kernel->notes.items[i]));
    return json_pack("{s:o,s:o,s:o,s:o,s:o}", "total",
                     json_sprintf("%s %s%s", number_grouped(profile->total, 0).text,
                                  profile->is_traced ? "traced wave cycle" : "sample", profile->total == 1 ? "" : "s"),
                     "cost", cost_json(sheet, &kernel->cost), "files", files, "instructions",
                     json_array_size(files) ? json_array()
                                            : instructions_json(sheet, kernel, NULL, INSTRUCTIONS_OF_A_KERNEL),
                     "notes", notes);
}

int report_source_add(const struct diagnosis *diagnosis, const struct report_source_request *request,
                      struct report_pool *pool, json_t *kernels, struct error *err)
{
    const struct analysis *analysis = &diagnosis->analysis;
    if (!analysis->code.profiles.count || analysis->selection.is_combined)
        return 0;
    struct sheet sheet = {request, pool, 0, {0}};
    struct annotation annotation;
    bool *ranks = memory_alloc(analysis->selection.ranking.kernels.count, sizeof *ranks);
    for (size_t i = 0; i < diagnosis->kernel_count; i++)
        ranks[diagnosis->kernels[i].results->group->rank] = request->is_wanted[i];
    int status = annotation_make(analysis->recording,
                                 &(struct annotation_request){.ranks = ranks,
                                                              .source_folder = request->folder,
                                                              .skips_operands = true,
                                                              .skips_source = request->skips_text},
                                 &annotation, err);
    /* Both lists are in the order of the ranks. */
    for (size_t i = 0, next = 0; status == 0 && i < diagnosis->kernel_count; i++) {
        const struct kernel_diagnosis *kernel = &diagnosis->kernels[i];
        size_t rank = kernel->results->group->rank;
        if (next < annotation.kernels.count && annotation.kernels.items[next].group->rank == rank)
            json_object_set_new(json_array_get(kernels, i), "source",
                                source_json(&sheet, &annotation.kernels.items[next++], &kernel->advice));
        else if (!ranks[rank])
            json_object_set_new(json_array_get(kernels, i), "source", json_false());
        arena_free(&sheet.arena);
    }
    annotation_free(&annotation);
    free(ranks);
    return status;
}
