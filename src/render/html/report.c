#include "render/html/report.h"

#include <math.h>
#include <string.h>

#include "base/embedded.h"
#include "base/number.h"
#include "render/data/analysis_json.h"
#include "render/data/xml_out.h"
#include "render/html/report_charts.h"
#include "render/html/report_comparison.h"
#include "render/html/report_kernel.h"
#include "render/html/report_source.h"
#include "render/html/report_step.h"

const char *const report_keys[] = {"channel.requests", "channel.hit", NULL};

static json_t *headlines(const struct diagnosis *diagnosis)
{
    const struct overview *overview = &diagnosis->overview;
    const struct selection *selection = &diagnosis->analysis.selection;
    const struct {
        const char *title, *unit, *about;
        double value;
    } all[] = {
        {"in kernels", "ns", "The sum of the durations of the selected launches.",
         selection->total_ns > 0 ? selection->total_ns : NAN},
        {"launches", "", "The selected launches: all of them, unless a filter is named above.",
         (double)selection->dispatch_count},
        {"kernels", "", "Distinct kernel names, counted apart for each build and each model of GPU.",
         (double)selection->kernel_count},
        {diagnosis->run && diagnosis->run->has_steps && diagnosis->run->steps->steady_from &&
                 !diagnosis->run->steps->is_chosen
             ? "idle, with start-up"
             : "idle",
         "ns",
         "Time in which a GPU ran nothing and waited for one of the selected kernels or copies, summed over GPUs.",
         overview->idle_ns},
        {"a step", "ns", "The mean of the steady steps of the program's main loop.",
         diagnosis->run ? diagnosis->run->steps->mean_ns : NAN},
        {"imbalance", "%", "How far the slowest rank's or process's kernel time lies above the mean.",
         overview->worker_count > 1 ? overview->imbalance.excess : NAN},
    };
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (!isnan(all[i].value))
            json_array_append_new(list, json_pack("[s,s,s]", number_with_unit(all[i].value, all[i].unit).text,
                                                  all[i].title, all[i].about));
    return list;
}

/* Without their constants, which the explanations have. */
static json_t *devices_json(const struct recording *recording)
{
    json_t *devices = json_array();
    for (size_t i = 0; i < recording->devices.count; i++) {
        struct device device = recording->devices.items[i];
        device.constant_count = 0;
        json_array_append_new(devices, analysis_json_device(&device));
    }
    return devices;
}

static int add_kernels(const struct report_request *request, struct diagnosis *diagnosis, struct report_pool *pool,
                       json_t *kernels, struct error *err)
{
    bool *is_featured = report_featured_kernels(diagnosis, request->detailed);
    int status = 0;
    for (size_t i = 0; status == 0 && i < diagnosis->kernel_count; i++) {
        json_t *kernel = NULL;
        enum report_depth depth = i < request->detailed ? REPORT_ALL : is_featured[i] ? REPORT_FINDINGS : REPORT_BRIEF;
        status = report_kernel(diagnosis, i, depth, pool, &kernel, err);
        json_array_append_new(kernels, kernel);
    }
    struct report_source_request source = {is_featured, request->source_folder, request->skips_source};
    if (status == 0)
        status = report_source_add(diagnosis, &source, pool, kernels, err);
    free(is_featured);
    return status;
}

static int add_run(const struct report_request *request, size_t side, struct report_pool *pool, json_t *runs,
                   struct error *err)
{
    struct diagnosis *diagnosis = request->diagnoses[side];
    const struct analysis *analysis = &diagnosis->analysis;
    const struct catalog *catalog = &diagnosis->kernels[0].results->model->catalog;
    json_t *kernels = json_array(), *sections = json_object();
    json_t *run = json_pack("{s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:I}", "path", json_out_text(request->paths[side]), "command",
                            json_out_text(recording_property(analysis->recording, "command")), "devices",
                            devices_json(analysis->recording), "warnings", analysis_json_warnings(analysis),
                            "headlines", headlines(diagnosis), "sections", sections, "kernels", kernels, "omitted",
                            (json_int_t)(analysis->selection.groups.count - diagnosis->kernel_count));
    json_object_set_new(run, "hasSamples", json_boolean(analysis->code.profiles.count));
    json_object_set_new(run, "isCombined", json_boolean(analysis->selection.is_combined));
    json_out_set_text(run, "vendor", diagnosis->kernels[0].results->model->vendor);
    json_out_set_text(run, "filter", analysis->selection.scope.text);
    json_array_append_new(runs, run);
    for (size_t i = 0; i < catalog->titles.count; i++)
        json_out_set_text(sections, catalog->sections.items[i], catalog->titles.items[i]);
    if (add_kernels(request, diagnosis, pool, kernels, err) < 0 ||
        report_step_add(diagnosis, request->skips_source, pool, run, err) < 0)
        return -1;
    return report_charts_add(diagnosis, pool, run, err);
}

/* With no "<" in it, nothing in the data can end or confuse its script element. */
static int write_escaped(const char *bytes, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++)
        if (bytes[i] == '<')
            fputs("\\u003c", out);
        else
            putc_unlocked(bytes[i], (FILE *)out);
    return 0;
}

static void write_files(const char *suffix, FILE *out)
{
    for (const struct embedded_file *file = embedded_files; file->name; file++)
        if (text_starts_with(file->name, "report/") && text_ends_with(file->name, suffix))
            fputs(file->bytes, out);
}

static void write_page(const char *title, const json_t *document, FILE *out)
{
    fputs("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
          "script-src 'unsafe-inline'; img-src data:\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<link rel=\"icon\" "
          "href=\"data:,\">\n<title>rafter: ",
          out);
    xml_out_text(out, title);
    fputs("</title>\n<style>\n", out);
    write_files(".css", out);
    fputs("</style>\n<body>\n<noscript>This report needs JavaScript.</noscript>\n<script type=\"application/json\" "
          "id=\"data\">",
          out);
    json_dump_callback(document, write_escaped, out, JSON_COMPACT | JSON_REAL_PRECISION(7));
    fputs("</script>\n<script>\n'use strict';\n", out);
    write_files(".js", out);
    fputs("start();\n</script>\n</body>\n</html>\n", out);
}

int report_write(const struct report_request *request, FILE *out, struct error *err)
{
    struct report_pool pool = {0};
    json_t *runs = json_array(), *document = json_pack("{s:s,s:o}", "version", RAFTER_VERSION, "runs", runs);
    int status = 0;
    for (size_t side = 0; status == 0 && side < 2 && request->diagnoses[side]; side++)
        status = add_run(request, side, &pool, runs, err);
    if (request->comparison)
        json_object_set_new(document, "comparison", report_comparison(request->comparison));
    report_pool_finish(&pool, document);
    if (status == 0)
        write_page(request->paths[0], document, out);
    json_decref(document);
    return status;
}
