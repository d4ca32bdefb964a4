#include "base/file.h"
#include "base/log.h"
#include "cli/args.h"
#include "import/many.h"
#include "render/views/annotation_out.h"

enum { KERNELS_IN_TEXT = 5 };

static int annotate(const struct args *args, const struct recording *recording, struct error *err)
{
    enum format format = args_format(args);
    struct annotation annotation;
    struct annotation_view view = {&annotation, args->operands.items[0], args_has(args, "instructions"),
                                   format != FORMAT_CSV && args_has(args, "inlines")};
    struct annotation_request request = {.kernels = args_list(args, "kernel").items,
                                         .most_kernels =
                                             format == FORMAT_TEXT && !args_has(args, "kernel") ? KERNELS_IN_TEXT : 0,
                                         .shows_instructions = view.shows_instructions || format == FORMAT_JSON,
                                         .source_folder = args_value(args, "source-dir")};
    for (size_t i = 0; i < recording->warnings.count; i++)
        log_warning("%s", recording->warnings.items[i]);
    int status = annotation_make(recording, &request, &annotation, err);
    if (status == 0)
        (format == FORMAT_JSON  ? annotation_print_json
         : format == FORMAT_CSV ? annotation_print_csv
                                : annotation_print_text)(&view, stdout);
    annotation_free(&annotation);
    return status;
}

static int run(const struct args *args, struct error *err)
{
    const char *folder = args_value(args, "source-dir");
    if (folder && !file_is_folder(folder))
        return error_usage(err, "--source-dir takes a folder, and %s is none", folder);
    struct recording *recording = NULL;
    int status =
        import_many(args->operands.items, &(struct import_options){.parts = PART_ATTACHMENTS}, &recording, err);
    if (status == 0)
        status = annotate(args, recording, err);
    recording_free(recording);
    return status;
}

static const struct option_spec options[] = {
    {"kernel", 'k', "KERNEL", "only these kernels: a rank by total time, from 0, or a pattern", true},
    {"instructions", 0, NULL, "also show the machine code, between its source lines", false},
    {"inlines", 0, NULL, "show the calls through which inlined code belongs to a line", false},
    {"source-dir", 0, "FOLDER", "look here for source files whose text the recording lacks", false},
    {0},
};

const struct command command_annotate = {
    .name = "annotate",
    .order = 25,
    .operands = "PATH...",
    .summary = "Show the source lines and instructions on which a kernel spends its time, and why",
    .details = "Needs PC samples ('rafter profile', on AMD with -b pc) or an AMD thread trace. A stall counts for the "
               "instruction that caused it. Inlined library code counts for your line that calls it. Without -k, text "
               "shows the first five "
               "kernels.",
    .options = (const struct option_spec *const[]){options, options_format, NULL},
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
