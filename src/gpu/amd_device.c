#include "gpu/amd_device.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/document.h"
#include "base/text.h"
#include "gpu/architecture.h"

enum { CHANNEL_BYTES_PER_CLOCK = 32 };
static const char TABLE_FILE[] = "devices/amd.yaml";
static const char PRODUCT_PREFIX[] = "AMD Instinct ";
/* Clocks differ a little between boards, and a counter's window is a little longer than its kernel. */
static const double CLOCK_TOLERANCE = 1.25;

struct check {
    struct amd_specs specs;
    const struct node *model, *family; /* either may be NULL */
    struct names *warnings;
    struct names corrections; /* the warnings that a value was replaced */
    struct text replaced;     /* the same in short */
    struct arena arena;
};

static double table_number(const struct node *map, const char *key)
{
    double number = 0;
    return text_to_double(node_text(map, key, ""), &number) ? number : 0;
}

static double spec_number(const struct check *check, enum amd_spec spec)
{
    return check->specs.of[spec].number;
}

static double model_number(const struct check *check, enum amd_spec spec)
{
    return table_number(check->model, amd_spec_names[spec].columns[0]);
}

#define warn(check, ...) names_add((check)->warnings, arena_printf(&(check)->arena, __VA_ARGS__))

static void note_correction(struct check *check, enum amd_spec spec, double number, const char *warning)
{
    names_add(check->warnings, warning);
    names_add(&check->corrections, warning);
    text_printf(&check->replaced, "%s%s is taken as %g, not %g", check->replaced.length ? "; " : "",
                amd_spec_names[spec].columns[0], number, spec_number(check, spec));
}

/* Fills in an unknown, or replaces a contradiction and says so. `reason` becomes the origin. */
static void settle(struct check *check, enum amd_spec spec, double number, const char *reason)
{
    struct amd_spec_value *value = &check->specs.of[spec];
    if (!(number > 0 && isfinite(number)) || value->forced || fabs(value->number - number) <= 1e-9 * number)
        return;
    if (value->number > 0)
        note_correction(check, spec, number,
                        arena_printf(&check->arena,
                                     "%s is %g, but %s gives %g, which is used; --specs-correction %s:N overrides",
                                     value->origin, value->number, reason, number, amd_spec_names[spec].columns[0]));
    else if (*value->origin)
        note_correction(
            check, spec, number,
            arena_printf(&check->arena, "%s is 0 or empty; %s gives %g, which is used", value->origin, reason, number));
    value->number = number;
    snprintf(value->origin, sizeof value->origin, "%s", reason);
}

static void fill(struct check *check, enum amd_spec spec, double number, const char *reason)
{
    if (spec_number(check, spec) == 0)
        settle(check, spec, number, reason);
}

static bool list_has(const struct node *list, const char *word)
{
    for (size_t i = 0; list && i < list->count; i++)
        if (strcasecmp(list->children[i].text, word) == 0)
            return true;
    return false;
}

/* HIP's names can say more than the model ("AMD Instinct MI300X VF"), or give two ("MI250X / MI250"). Then the number
 * of CUs decides, where it is known and fits one. */
static const struct node *model_by_name(const struct node *models, const char *name, double cus)
{
    const struct node *found = NULL;
    char *words = memory_strdup(name), *rest = NULL;
    for (char *word = strtok_r(words, " /", &rest); word; word = strtok_r(NULL, " /", &rest))
        for (const struct node *model = models->children; model < models->children + models->count; model++)
            if ((strcasecmp(model->key, word) == 0 || list_has(node_get(model, "aliases"), word)) &&
                (!found || table_number(model, "cu_per_gpu") == cus))
                found = model;
    free(words);
    return found;
}

static const struct node *find_model(const struct node *models, const struct amd_specs *specs)
{
    char chip[32];
    snprintf(chip, sizeof chip, "%.0f", specs->of[SPEC_CHIP_ID].number);
    const struct node *found = NULL;
    for (const struct node *model = models->children; model < models->children + models->count; model++)
        if (list_has(node_get(model, "chip_ids"), chip) &&
            (!found || table_number(model, "cu_per_gpu") == specs->of[SPEC_CUS].number))
            found = model;
    /* Recorders give a new chip the name of an older one, so a name counts only where there is no chip id. */
    bool trust_name = specs->of[SPEC_MODEL].forced || specs->of[SPEC_CHIP_ID].number == 0;
    return trust_name ? model_by_name(models, specs->of[SPEC_MODEL].word, specs->of[SPEC_CUS].number) : found;
}

static int unknown_model(const struct node *models, const char *name, struct error *err)
{
    struct text list = {0};
    for (size_t i = 0; i < models->count; i++)
        text_printf(&list, " %s", models->children[i].key);
    (void)error_usage(err, "'%s' is not in the AMD device table, which has%s", name, text_string(&list));
    free(list.bytes);
    return -1;
}

static int identify(struct check *check, const struct node *table, struct error *err)
{
    struct amd_spec_value *arch = &check->specs.of[SPEC_ARCH], *name = &check->specs.of[SPEC_MODEL];
    const struct node *models = node_get(table, "models");
    check->model = find_model(models, &check->specs);
    if (!check->model && name->forced)
        return unknown_model(models, name->word, err);
    arch->word[strcspn(arch->word, ":")] = '\0'; /* gfx942:sramecc+:xnack- */
    const struct architecture *known = architecture_find(arch->word);
    if (arch->forced && architecture_require(arch->word, &known, err) < 0)
        return -1;
    const struct architecture *listed = architecture_find(node_text(check->model, "gpu_arch", ""));
    if (listed && (!*arch->word || (name->forced && !arch->forced)))
        known = listed;
    if (check->model && listed && known != listed && !list_has(node_get(check->model, "early_archs"), arch->word)) {
        warn(check, "the GPU is given as an %s, which is %s, but also as %s; the device table is not used",
             check->model->key, listed->name, arch->word);
        check->model = NULL;
    }
    if (known)
        snprintf(arch->word, sizeof arch->word, "%s", known->name);
    check->family = node_get(node_get(table, "architectures"), arch->word);
    if (!*arch->word)
        warn(check, "the recording does not say which GPU it is from, so metrics that need its specifications are "
                    "missing; name it, as in --specs-correction gpu_model:MI300X");
    return 0;
}

/* The table's number for a partition mode; 0 when the mode is not given or not listed. */
static double partition_number(struct check *check, enum amd_spec spec, const char *key)
{
    const struct node *modes = node_get(check->model, key);
    const char *mode = check->specs.of[spec].word;
    for (size_t i = 0; modes && i < modes->count; i++)
        if (strcasecmp(modes->children[i].key, mode) == 0)
            return table_number(modes, modes->children[i].key);
    if (modes && *mode)
        warn(check, "%s is %s, a mode that the device table does not list for an %s", amd_spec_names[spec].columns[0],
             mode, check->model->key);
    return 0;
}

/* Engine and CU counts are read from the driver, while recorders look the XCD count up by the model's name. */
static void check_xcds(struct check *check, const char *table)
{
    double engines = spec_number(check, SPEC_ENGINES), cus = spec_number(check, SPEC_CUS);
    double engines_per_xcd = table_number(check->family, "engines_per_xcd");
    double whole = model_number(check, SPEC_XCDS);
    double by_mode = partition_number(check, SPEC_COMPUTE_PARTITION, "compute_partitions");
    double by_cus = check->model ? cus * whole / model_number(check, SPEC_CUS) : 0;
    double by_engines = engines_per_xcd > 0 ? engines / engines_per_xcd : 0;
    if (check->family && engines_per_xcd == 0)
        settle(check, SPEC_XCDS, 1, "the architecture's single die");
    else if (by_engines > 0 && by_engines == floor(by_engines) && (by_cus == 0 || by_cus == by_engines))
        settle(check, SPEC_XCDS, by_engines,
               arena_printf(&check->arena, "%g shader engines at %g per XCD", engines, engines_per_xcd));
    else if (by_cus > 0 && by_cus == (by_mode > 0 ? by_mode : whole))
        settle(check, SPEC_XCDS, by_cus, table);
    fill(check, SPEC_XCDS, by_mode > 0 ? by_mode : (cus == 0 && engines == 0 ? whole : 0), table);
    if (!check->model)
        return;
    double share = (by_mode > 0 ? by_mode : spec_number(check, SPEC_XCDS)) / whole;
    const enum amd_spec divided[] = {SPEC_CUS, SPEC_ENGINES};
    bool differs = false;
    for (size_t i = 0; i < COUNT_OF(divided) && share > 0; i++) {
        const struct amd_spec_value *value = &check->specs.of[divided[i]];
        double expected = model_number(check, divided[i]) * share;
        fill(check, divided[i], expected, table);
        bool was_told = differs; /* engines that differ as the CUs do are no further news */
        differs = !value->forced && fabs(value->number - expected) > 0.5;
        if (differs && !was_told)
            warn(check, "%s is %g, where %s has %g%s%s; the recorded value is used", value->origin, value->number,
                 table, expected, by_mode > 0 ? " in " : "",
                 by_mode > 0 ? check->specs.of[SPEC_COMPUTE_PARTITION].word : "");
    }
}

static void check_clock(struct check *check, enum amd_spec spec, const char *table)
{
    const struct amd_spec_value *value = &check->specs.of[spec];
    double listed = model_number(check, spec);
    fill(check, spec, listed, table);
    if (listed > 0 && !value->forced &&
        (value->number > listed * CLOCK_TOLERANCE || value->number < listed / CLOCK_TOLERANCE))
        warn(check, "%s is %g MHz, where %s has %g; the recorded value is used, and --specs-correction %s:N overrides",
             value->origin, value->number, table, listed, amd_spec_names[spec].columns[0]);
    if (value->number == 0 && *value->origin)
        warn(check, "%s is 0 or empty, so peaks that need it are missing; --specs-correction %s:MHZ gives it",
             value->origin, amd_spec_names[spec].columns[0]);
}

/* Some releases of rocprof-compute write the shader clock as max_mclk. No memory of these GPUs runs that fast. */
static void check_memory_clock(struct check *check, const char *table)
{
    struct amd_spec_value *value = &check->specs.of[SPEC_MEMORY_CLOCK];
    double listed = model_number(check, SPEC_MEMORY_CLOCK);
    if (!value->forced && listed > 0 && value->number > listed && value->number == spec_number(check, SPEC_CLOCK)) {
        warn(check, "%s is %g, which is the shader clock and not the memory's; %s gives %g, which is used",
             value->origin, value->number, table, listed);
        value->number = listed;
        snprintf(value->origin, sizeof value->origin, "%s", table);
    }
    check_clock(check, SPEC_MEMORY_CLOCK, table);
}

static void check_memory(struct check *check, const char *table)
{
    const struct amd_spec_value *of = check->specs.of;
    double ways = partition_number(check, SPEC_MEMORY_PARTITION, "memory_partitions");
    bool is_whole = spec_number(check, SPEC_XCDS) == model_number(check, SPEC_XCDS);
    double channels = model_number(check, SPEC_MEMORY_CHANNELS);
    if (is_whole || ways > 0) {
        settle(check, SPEC_MEMORY_CHANNELS, is_whole ? channels : channels / ways, table);
    } else if (check->model && of[SPEC_MEMORY_CHANNELS].number == 0) {
        fill(check, SPEC_MEMORY_CHANNELS, channels, table);
        warn(check, "the GPU is a partition and its memory mode is not recorded, so NPS1 is assumed; "
                    "--specs-correction memory_partition:NPS4 overrides");
    }
    double rate = of[SPEC_MEMORY_CLOCK].number * of[SPEC_MEMORY_CHANNELS].number * CHANNEL_BYTES_PER_CLOCK / 1000;
    const char *reason = arena_printf(&check->arena, "%g HBM channels x %d B x %g MHz", of[SPEC_MEMORY_CHANNELS].number,
                                      CHANNEL_BYTES_PER_CLOCK, of[SPEC_MEMORY_CLOCK].number);
    settle(check, SPEC_MEMORY_RATE, rate, reason);
}

static void check_parts(struct check *check)
{
    double xcds = spec_number(check, SPEC_XCDS), per_xcd = table_number(check->family, "l2_channels_per_xcd");
    double engines = spec_number(check, SPEC_ENGINES), cus_per_sqc = table_number(check->family, "cus_per_sqc");
    settle(check, SPEC_L2_CHANNELS, xcds * per_xcd,
           arena_printf(&check->arena, "%g L2 channels on each of %g XCDs", per_xcd, xcds));
    if (engines > 0 && cus_per_sqc > 0)
        fill(check, SPEC_SQCS, ceil(spec_number(check, SPEC_CUS) / engines / cus_per_sqc) * engines,
             "one scalar cache for each pair of CUs in a shader engine");
    fill(check, SPEC_LDS_BANKS, table_number(check->family, "lds_banks_per_cu"), "the device table");
    fill(check, SPEC_PIPES, table_number(check->family, "pipes_per_gpu"), "the device table");
}

static void check_against_counters(struct check *check, const struct amd_evidence *evidence)
{
    double xcds = spec_number(check, SPEC_XCDS), clock = spec_number(check, SPEC_CLOCK);
    double channels = spec_number(check, SPEC_L2_CHANNELS), mhz = evidence->cycles_per_second / 1e6;
    if (channels > 0 && evidence->channel_columns > channels)
        warn(check, "the counters cover %g L2 channels, but %s makes %g; check num_xcd and total_l2_chan",
             evidence->channel_columns, check->specs.of[SPEC_L2_CHANNELS].origin, channels);
    if (evidence->has_long_dispatch && xcds * clock > 0 && mhz > xcds * clock * CLOCK_TOLERANCE)
        warn(check,
             "GRBM_GUI_ACTIVE advances at %.0f MHz or more in every dispatch, which %g XCDs at %g MHz cannot "
             "reach; check num_xcd and max_sclk",
             mhz, xcds, clock);
}

static struct device make_device(struct check *check, const struct amd_evidence *evidence, struct arena *arena)
{
    const struct amd_spec_value *of = check->specs.of;
    const char *name = check->model ? check->model->key : of[SPEC_MODEL].word;
    if (strncasecmp(name, "MI", 2) == 0)
        name = arena_printf(&check->arena, "%sMI%s", PRODUCT_PREFIX, name + 2);
    struct device device = device_make(arena, *name ? name : AMD_DEVICE_UNNAMED, of[SPEC_ARCH].word);
    for (enum amd_spec spec = 0; (int)spec < SPEC_FIRST_WORD; spec++)
        if (amd_spec_names[spec].constant && of[spec].number > 0)
            device_set(arena, &device, amd_spec_names[spec].constant, of[spec].number, of[spec].origin);
    double columns = evidence->channel_columns, channels = of[SPEC_L2_CHANNELS].number;
    if (of[SPEC_XCDS].number > 1 && columns > 0 && columns * of[SPEC_XCDS].number == channels) {
        device_set(arena, &device, "l2_channel_columns", columns, "the counters, each summed over the XCDs");
    } else if (channels > 0) {
        device_set(arena, &device, "l2_channel_columns", channels, of[SPEC_L2_CHANNELS].origin);
    }
    return device;
}

/* A recorder that did not know the GPU gets several values wrong, and that is one thing to tell. */
static void sum_up_corrections(struct check *check, struct names *minor)
{
    if (check->corrections.count < 2)
        return;
    warn(check, "the recorder got this GPU wrong, so %s", check->replaced.bytes);
    for (size_t i = 0; i < check->corrections.count; i++)
        names_add(minor, check->corrections.items[i]);
}

int amd_device_describe(const struct amd_specs *specs, const struct amd_evidence *evidence, struct arena *arena,
                        struct names *warnings, struct names *minor, struct device *out, struct error *err)
{
    struct check check = {.specs = *specs, .warnings = warnings};
    const struct node *root = NULL;
    int status = document_load_embedded(&check.arena, TABLE_FILE, &root, err) < 0 ? -1 : identify(&check, root, err);
    if (status == 0) {
        const char *table = arena_printf(&check.arena, "the device table's %s", check.model ? check.model->key : "");
        check_xcds(&check, table);
        check_clock(&check, SPEC_CLOCK, table);
        check_memory_clock(&check, table);
        check_memory(&check, table);
        check_parts(&check);
        check_against_counters(&check, evidence);
        *out = make_device(&check, evidence, arena);
    }
    if (minor)
        sum_up_corrections(&check, minor);
    names_free(&check.corrections);
    free(check.replaced.bytes);
    arena_free(&check.arena);
    return status;
}

int amd_device_typical(const char *arch_or_model, struct amd_specs *out, struct error *err)
{
    struct arena arena = {0};
    const struct node *root = NULL;
    int status = document_load_embedded(&arena, TABLE_FILE, &root, err);
    if (status == 0) {
        const struct node *models = node_get(root, "models"), *model = model_by_name(models, arch_or_model, 0);
        const struct architecture *arch = architecture_find(arch_or_model);
        for (size_t i = 0; arch && i < models->count; i++)
            if (strcmp(node_text(&models->children[i], "gpu_arch", ""), arch->name) == 0)
                model = &models->children[i];
        *out = (struct amd_specs){0};
        if (model)
            amd_specs_set_word(out, SPEC_MODEL, model->key, "--arch");
        if (arch)
            amd_specs_set_word(out, SPEC_ARCH, arch->name, "--arch");
        if (!model && !arch)
            status = unknown_model(models, arch_or_model, err);
    }
    arena_free(&arena);
    return status;
}

const char *amd_device_model(struct arena *arena, const char *name, double cus)
{
    const struct node *root = NULL, *model = NULL;
    if (document_load_embedded(arena, TABLE_FILE, &root, &(struct error){0}) == 0)
        model = model_by_name(node_get(root, "models"), name, cus);
    return model ? model->key : "";
}
