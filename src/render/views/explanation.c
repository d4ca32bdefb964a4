#include "render/views/explanation.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "render/data/analysis_json.h"
#include "render/data/csv_out.h"
#include "render/text/terminal.h"

enum { DIGITS = 6, NARROWEST_TEXT = 30, CLASSES_SHOWN = 6 };

static const char *const kind_names[] = {"formula", "counter", "constant", "field"};

/* Wraps at spaces, repeating the tree's lines on the left. */
static void print_detail(const char *rails, const char *lead, enum style style, const char *text, FILE *out)
{
    size_t taken = text_width(rails) + strlen(lead), width = terminal_width(out);
    size_t room = width > taken + NARROWEST_TEXT ? width - taken : NARROWEST_TEXT;
    for (bool first = true; *text; first = false) {
        size_t length = strcspn(text, " ");
        for (size_t at = length; at <= room && text[at]; at += 1 + strcspn(text + at + 1, " "))
            length = at;
        if (strlen(text) <= room)
            length = strlen(text);
        char *line = memory_printf("%*s%.*s", (int)strlen(lead), first ? lead : "", (int)length, text);
        terminal_write(out, STYLE_DIM, rails);
        terminal_write(out, style, line);
        fputc('\n', out);
        free(line);
        text += length + strspn(text + length, " ");
    }
}

static void print_heading(const struct explanation *node, struct arena *arena, FILE *out)
{
    terminal_write(out, STYLE_BOLD, node->name);
    if (node->missing)
        terminal_write(out, STYLE_YELLOW,
                       node->child_count ? " is missing" : arena_printf(arena, " is missing: %s", node->missing));
    else if (!isnan(node->value))
        terminal_write(out, STYLE_PLAIN,
                       arena_printf(arena, " = %s%s%s", number_significant(node->value, DIGITS).text,
                                    *node->unit ? " " : "", node->unit));
    const char *remark = node->is_repeat                 ? "as above"
                         : node->kind == EXPLAIN_COUNTER ? "counter"
                         : node->kind == EXPLAIN_FIELD   ? "of the launch"
                                                         : NULL;
    if (node->kind == EXPLAIN_CONSTANT && *node->about)
        remark = arena_printf(arena, "from %s", node->about);
    if (remark && !node->missing)
        terminal_write(out, STYLE_DIM, arena_printf(arena, "  (%s)", remark));
    fputc('\n', out);
}

static void print_node(const struct explanation *node, const char *rails, struct arena *arena, FILE *out)
{
    const char *detail_rails = arena_printf(arena, "%s%s", rails, node->child_count ? "│ " : "  ");
    bool only_renames = node->child_count == 1 && strcmp(node->formula, node->children[0].name) == 0;
    print_heading(node, arena, out);
    if (node->kind != EXPLAIN_CONSTANT)
        print_detail(detail_rails, "", STYLE_DIM, node->about, out);
    if (node->estimate)
        print_detail(detail_rails, "", STYLE_YELLOW, arena_printf(arena, "An estimate: %s.", node->estimate), out);
    if (!only_renames && (node->child_count || strpbrk(node->formula, "+-*/("))) {
        print_detail(detail_rails, "= ", STYLE_CYAN, node->formula, out);
        if (!node->missing && !isnan(node->value) && strcmp(node->formula, node->with_values) != 0)
            print_detail(detail_rails, "= ", STYLE_PLAIN, node->with_values, out);
    }
    for (size_t i = 0; i < node->child_count; i++) {
        bool is_last = i + 1 == node->child_count;
        terminal_write(out, STYLE_DIM, arena_printf(arena, "%s%s", rails, is_last ? "└─ " : "├─ "));
        print_node(&node->children[i], arena_printf(arena, "%s%s", rails, is_last ? "   " : "│  "), arena, out);
    }
}

static struct number_text counted(size_t count)
{
    return number_grouped((double)count, 0);
}

const char *explanation_basis(const struct kernel_results *kernel, const struct result *result, struct arena *arena)
{
    const struct origin_counts *origins = &result->origins;
    size_t all = kernel->group->dispatch_count;
    struct text text = {0};
    if (result->missing || all < 2)
        return "";
    if (origins->copied)
        text_printf(
            &text,
            "The counts were measured on %s of the kernel's %s launches, and copied to %s more that do the same work.",
            counted(origins->measured + origins->fitted).text, counted(all).text, counted(origins->copied).text);
    else
        text_printf(&text,
                    "The inputs are means over %s of the kernel's %s launches, whose own values run from %s to %s.",
                    counted(result->dispatches).text, counted(all).text, number_significant(result->min, 4).text,
                    number_significant(result->max, 4).text);
    if (origins->fitted)
        text_printf(&text, " Each launch's counts are its share of samples of the whole GPU.");
    if (origins->unrecorded)
        text_printf(
            &text, " Some of these launches may have another's counts; a file of format version 1 does not say which.");
    return text_finish(&text, arena);
}

static void print_classes(const struct explained *explained, struct arena *arena, FILE *out)
{
    if (explained->class_count < 2)
        return;
    struct text text = {0};
    text_printf(&text, "In the means, each sampled launch stands for the launches of about its duration:");
    for (size_t i = 0; i < explained->class_count && i < CLASSES_SHOWN; i++) {
        const struct covered_class *class = &explained->classes[i];
        text_printf(&text, "%s %s for %s of %s", i ? ";" : "", counted(class->covered).text,
                    counted(class->launches).text, number_duration(class->total_ns / (double)class->launches).text);
    }
    text_printf(&text, explained->class_count > CLASSES_SHOWN ? "; and so on." : ".");
    terminal_paragraph(out, 0, STYLE_DIM, text_finish(&text, arena));
}

void explanation_print_text(const struct explained *explained, FILE *out)
{
    const struct result *result = explained->result;
    struct arena arena = {0};
    print_node(&explained->value, "", &arena, out);
    if (explained->peak)
        print_node(explained->peak, "", &arena, out);
    if (explained->of_peak)
        print_node(explained->of_peak, "", &arena, out);
    if (result->missing && explained->value.child_count)
        terminal_paragraph(out, 0, STYLE_YELLOW, arena_printf(&arena, "Missing: %s.", result->missing));
    if (result->suspect)
        terminal_paragraph(out, 0, STYLE_RED, arena_printf(&arena, "This cannot be right: %s.", result->suspect));
    const char *basis = explanation_basis(explained->kernel, result, &arena);
    if (*basis)
        terminal_paragraph(
            out, 0, STYLE_DIM,
            arena_printf(&arena, "%s%s", basis,
                         explained->has_each ? " each() is worked out launch by launch, then averaged." : ""));
    print_classes(explained, &arena, out);
    arena_free(&arena);
}

static const char *unless_empty(const char *text)
{
    return *text ? text : NULL;
}

static json_t *tree_json(const struct explanation *node)
{
    json_t *object = json_pack("{s:o,s:s}", "name", json_out_text(node->name), "kind", kind_names[node->kind]);
    json_out_set_number(object, "value", node->value);
    json_out_set_text(object, "unit", unless_empty(node->unit));
    json_out_set_text(object, node->kind == EXPLAIN_CONSTANT ? "origin" : "about", unless_empty(node->about));
    json_out_set_text(object, "formula", unless_empty(node->formula));
    json_out_set_text(object, "with_values", unless_empty(node->with_values));
    json_out_set_text(object, "missing", node->missing);
    json_out_set_text(object, "estimate", node->estimate);
    if (node->is_repeat)
        json_object_set_new(object, "repeat", json_true());
    if (node->child_count)
        json_object_set_new(object, "children", json_array());
    for (size_t i = 0; i < node->child_count; i++)
        json_array_append_new(json_object_get(object, "children"), tree_json(&node->children[i]));
    return object;
}

static json_t *classes_json(const struct explained *explained)
{
    json_t *classes = explained->class_count ? json_array() : NULL;
    for (size_t i = 0; i < explained->class_count; i++) {
        const struct covered_class *class = &explained->classes[i];
        json_array_append_new(classes,
                              json_pack("{s:I,s:I,s:o}", "dispatches", (json_int_t) class->launches, "sampled",
                                        (json_int_t) class->covered, "total_ns", json_out_number(class->total_ns)));
    }
    return classes;
}

json_t *explanation_json(const struct explained *explained)
{
    return json_pack("{s:s,s:o,s:o,s:o*,s:o*,s:o*}", "key", explained->result->output->key, "result",
                     analysis_json_result(explained->result), "tree", tree_json(&explained->value), "peak",
                     explained->peak ? tree_json(explained->peak) : NULL, "of_peak",
                     explained->of_peak ? tree_json(explained->of_peak) : NULL, "classes", classes_json(explained));
}

void explanation_print_csv_header(FILE *out)
{
    fputs("kernel,key,depth,name,kind,value,unit,formula,with_values,about,missing,estimate\n", out);
}

static void print_csv_node(const struct explained *explained, const struct explanation *node, int depth, FILE *out)
{
    struct number_text level = number_exact(depth),
                       value = isnan(node->value) ? (struct number_text){""} : number_exact(node->value);
    const char *const fields[] = {explained->kernel->group->name,
                                  explained->result->output->key,
                                  level.text,
                                  node->name,
                                  kind_names[node->kind],
                                  value.text,
                                  node->unit,
                                  node->formula,
                                  node->with_values,
                                  node->about,
                                  node->missing,
                                  node->estimate};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        csv_out_field(out, fields[i] ? fields[i] : "", i + 1 == COUNT_OF(fields));
    for (size_t i = 0; i < node->child_count; i++)
        print_csv_node(explained, &node->children[i], depth + 1, out);
}

void explanation_print_csv(const struct explained *explained, FILE *out)
{
    print_csv_node(explained, &explained->value, 0, out);
    if (explained->peak)
        print_csv_node(explained, explained->peak, 0, out);
    if (explained->of_peak)
        print_csv_node(explained, explained->of_peak, 0, out);
}
