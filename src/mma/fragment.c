#include "mma/fragment.h"

#include <string.h>

#include "base/text.h"

enum { MOST_PARTS = 6, LONGEST_K = 1024, WIDEST_LOAD_BITS = 128, LDMATRIX_SIDE = 8, WARP = 32 };
enum { PIECE_SIDE = 16, WIDEST_SIDE = 256 };

static const struct mma_type *type_named(const char *name)
{
    static const char *const spellings[][2] = {{"half", "f16"},
                                               {"__half", "f16"},
                                               {"_Float16", "f16"},
                                               {"float16_t", "f16"},
                                               {"hfloat16_t", "f16"},
                                               {"bfloat16_t", "bf16"},
                                               {"hip_bfloat16", "bf16"},
                                               {"__nv_bfloat16", "bf16"},
                                               {"nv_bfloat16", "bf16"},
                                               {"signed", "i8"},
                                               {"unsigned", "u8"},
                                               {"uint8_t", "u8"},
                                               {"float", "f32"},
                                               {"float32_t", "f32"},
                                               {"xfloat32_t", "tf32"},
                                               {"double", "f64"},
                                               {"float64_t", "f64"},
                                               {"int8_t", "i8"},
                                               {"int", "i32"},
                                               {"int32_t", "i32"},
                                               {"float8_t", "e4m3"},
                                               {"bfloat8_t", "e5m2"},
                                               {"float8_fnuz_t", "e4m3fnuz"},
                                               {"bfloat8_fnuz_t", "e5m2fnuz"}};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (strcmp(spellings[i][0], name) == 0)
            return mma_type_find(spellings[i][1]);
    return mma_type_find(name);
}

/* Gives how many there are, which may be more than it stores. Namespaces are dropped. */
static size_t split_arguments(const char *text, struct arena *arena, const char *parts[MOST_PARTS])
{
    const char *start = strchr(text, '<') ? strchr(text, '<') + 1 : text;
    char *rest = NULL, *list = arena_strndup(arena, start, strcspn(start, ">"));
    size_t count = 0;
    for (char *part = strtok_r(list, ", ", &rest); part; part = strtok_r(NULL, ", ", &rest)) {
        if (strcmp(part, "char") == 0 && count && count < MOST_PARTS && text_ends_with(parts[count - 1], "signed"))
            continue;
        if (count++ < MOST_PARTS)
            parts[count - 1] = strrchr(part, ':') ? strrchr(part, ':') + 1 : part;
    }
    return count;
}

/* `order` is "row_major", "col_major" or empty. */
static int read_declaration(const char *text, struct arena *arena, struct fragment_type *out, const char **order,
                            struct error *err)
{
    const char *parts[MOST_PARTS] = {0};
    size_t count = split_arguments(text, arena, parts);
    bool is_valid = count == MOST_PARTS - 1 ||
                    (count == MOST_PARTS && (strcmp(parts[5], "row_major") == 0 || strcmp(parts[5], "col_major") == 0));
    out->use = MMA_A;
    while (is_valid && strcmp(fragment_uses[out->use], parts[0]) != 0)
        is_valid = ++out->use < COUNT_OF(fragment_uses);
    unsigned *sizes[] = {&out->m, &out->n, &out->k};
    for (size_t i = 0; is_valid && i < COUNT_OF(sizes); i++) {
        int64_t size = 0;
        is_valid = text_to_integer(parts[1 + i], &size) && size > 0 && size <= LONGEST_K && !(size & (size - 1));
        *sizes[i] = (unsigned)size;
    }
    if (!is_valid)
        return error_usage(
            err,
            "a fragment is matrix_a, matrix_b or accumulator, then M, N and K (powers of two up to %d), "
            "a type and perhaps row_major or col_major, as in matrix_a,16,16,16,half,row_major; not '%s'",
            LONGEST_K, text);
    out->type = type_named(parts[4]);
    *order = count == MOST_PARTS ? parts[5] : "";
    return out->type ? 0 : error_usage(err, "'%s' is no type of a fragment's, such as half or float", parts[4]);
}

/* Narrow sums are held as 32-bit ones are. */
static bool suits(const struct mma_instruction *instruction, const struct fragment_type *wanted)
{
    if (instruction->m != wanted->m || instruction->n != wanted->n || instruction->blocks > 1 ||
        instruction->sparse_group || !mma_has_usual_wave(instruction))
        return false;
    if (wanted->use == MMA_D)
        return instruction->d->bits == (wanted->type->bits == 64 ? 64 : 32);
    return strcmp(instruction->a->family, wanted->type->family) == 0 && wanted->type->bits >= 8;
}

static int find_instruction(const struct mma_set *set, const struct fragment_type *wanted,
                            const struct mma_instruction **out, struct error *err)
{
    *out = NULL;
    for (size_t i = 0; i < set->count; i++)
        if (suits(&set->items[i], wanted) && (!*out || set->items[i].k < (*out)->k))
            *out = &set->items[i];
    if (!*out)
        return error_usage(err, "%s has no %u x %u matrix instruction for %s; rafter knows only the fragments of one",
                           set->architecture->name, wanted->m, wanted->n, wanted->type->name);
    if (wanted->use != MMA_D && wanted->k < (*out)->k)
        return error_usage(err, "K must be at least %u here, as in %s", (*out)->k, (*out)->name);
    return 0;
}

static int lay_out(struct fragment *fragment, enum mma_matrix matrix, const char *formula, struct error *err)
{
    return mma_layout_parse(formula, mma_axis_letters(matrix), &fragment->layout, err);
}

/* A lane holds a run of consecutive k. rocWMMA 1.6 ends a run at 16 bytes and deals the runs out to the lanes in turn;
 * rocWMMA 2 gives each lane one run. */
static int lay_out_input(const struct fragment_type *wanted, unsigned lanes, bool is_old, struct fragment *out,
                         struct error *err)
{
    bool is_a = wanted->use == MMA_A;
    unsigned run = WIDEST_LOAD_BITS / wanted->type->bits;
    out->layout = (struct mma_layout){.extent = {1, is_a ? wanted->m : wanted->k, is_a ? wanted->k : wanted->n},
                                      .element_bits = wanted->type->bits,
                                      .lanes = lanes};
    const char *low = is_old && wanted->m * wanted->k > lanes * run
                          ? arena_printf(&out->arena, "k0-%d", __builtin_ctz(run) - 1)
                          : NULL;
    return lay_out(out, wanted->use,
                   arena_printf(&out->arena, "%s | %c k | %s", low ? low : "k", is_a ? 'i' : 'j', low ? "k" : ""), err);
}

/* Widens one axis of a piece's layout to `size`: each row or column becomes a run of neighbours, one from each piece,
 * and a lane's slots take in all the pieces. */
static void interleave(struct mma_layout *layout, enum mma_axis axis, unsigned size, bool is_fastest)
{
    unsigned added = (unsigned)__builtin_ctz(size / PIECE_SIDE);
    struct mma_bits *slots = &layout->slot_bits, *both[] = {&layout->lane_bits, slots};
    for (size_t part = 0; part < COUNT_OF(both); part++)
        for (struct mma_bit *bit = both[part]->items; bit < both[part]->items + both[part]->count; bit++)
            bit->bit = (uint8_t)(bit->bit + (bit->axis == axis ? added : 0));
    unsigned at = is_fastest ? 0 : slots->count;
    memmove(slots->items + at + added, slots->items + at, (slots->count - at) * sizeof *slots->items);
    for (unsigned i = 0; i < added; i++)
        slots->items[at + i] = (struct mma_bit){(uint8_t)axis, (uint8_t)i};
    slots->count += added;
    layout->slots <<= added;
    layout->extent[axis] = size;
}

static bool depends_on_order(const struct fragment_type *type)
{
    return type->use != MMA_D && (type->use == MMA_A ? type->m : type->n) > PIECE_SIDE;
}

/* rocWMMA 2 makes a wider fragment of 16 x 16 pieces. An input keeps its elements in the order of memory; an
 * accumulator keeps each piece whole, with B's pieces changing faster than A's. */
static int widen(struct fragment *out, const char *order, struct error *err)
{
    const struct fragment_type *type = &out->type;
    if (type->use != MMA_A)
        interleave(&out->layout, MMA_COLUMN, type->n, type->use == MMA_B && strcmp(order, "row_major") == 0);
    if (type->use != MMA_B)
        interleave(&out->layout, MMA_ROW, type->m, type->use == MMA_A && strcmp(order, "col_major") == 0);
    return *order || !depends_on_order(type) ? 0 : error_usage(err, "this fragment needs row_major or col_major");
}

static int find_rocwmma(const struct mma_set *set, const struct fragment_question *question, const char *order,
                        struct fragment *out, struct error *err)
{
    struct fragment_type piece = out->type;
    bool is_old = question->release && strcmp(question->release, "1.6") == 0;
    bool is_wide = piece.m > PIECE_SIDE || piece.n > PIECE_SIDE;
    if (piece.m < PIECE_SIDE || piece.n < PIECE_SIDE || piece.m > WIDEST_SIDE || piece.n > WIDEST_SIDE)
        return error_usage(err, "rafter knows rocWMMA's fragments with M and N from %d to %d", PIECE_SIDE, WIDEST_SIDE);
    if (!is_old)
        piece.m = piece.n = PIECE_SIDE;
    const struct mma_instruction *instruction = NULL;
    if ((question->release || !is_wide) && find_instruction(set, &piece, &instruction, err) < 0)
        return -1;
    bool is_alike = !is_wide && (piece.use == MMA_D ||
                                 piece.m * piece.k * piece.type->bits <= instruction->wave_size * WIDEST_LOAD_BITS);
    if (!is_alike && !question->release)
        return error_usage(err, "this fragment lies differently in rocWMMA 1.6 (ROCm 6.3) and 2 (ROCm 7); "
                                "give --rocwmma 1.6 or --rocwmma 2");
    out->remark = arena_printf(&out->arena,
                               "Holds for %s in rocWMMA %s, by its source; not run on a GPU. "
                               "rocWMMA promises no layout, and other releases may differ.",
                               !is_old && depends_on_order(&out->type) ? order : "row_major and col_major",
                               is_alike ? "1.6 and 2" : question->release);
    if (piece.use == MMA_D)
        out->layout = mma_layout_of(instruction, MMA_D);
    else if (lay_out_input(&piece, instruction->wave_size, is_old, out, err) < 0)
        return -1;
    return is_old ? 0 : widen(out, order, err);
}

static int find_declared(const struct mma_set *set, const struct fragment_question *question, struct fragment *out,
                         struct error *err)
{
    const struct fragment_type *type = &out->type;
    const char *order = "";
    if (read_declaration(question->name, &out->arena, &out->type, &order, err) < 0)
        return -1;
    out->title = arena_printf(&out->arena, "fragment<%s, %u, %u, %u, %s>", fragment_uses[type->use], type->m, type->n,
                              type->k, type->type->name);
    if (!set->ptx_version)
        return find_rocwmma(set, question, order, out, err);
    out->remark =
        "Holds for row_major and col_major in nvcuda::wmma, by the machine code of nvcc 13.0; checked on an H100. "
        "NVIDIA promises no layout: 'rafter mma verify fragments' checks it on yours.";
    return wmma_layout(set, type, &out->layout, err);
}

static int find_ldmatrix(const struct mma_set *set, const char *name, struct fragment *out, struct error *err)
{
    static const char *const plain[] = {"ldmatrix", "sync", "aligned", "m8n8", "shared", "shared::cta", "b16"};
    unsigned matrices = 0;
    bool is_transposed = false;
    if (!wmma_is_known(set))
        return error_usage(err, "%s has no ldmatrix", set->architecture->name);
    char *rest = NULL;
    for (char *part = strtok_r(arena_strdup(&out->arena, name), ".", &rest); part; part = strtok_r(NULL, ".", &rest)) {
        bool is_known = strcmp(part, "trans") == 0;
        is_transposed |= is_known;
        for (size_t i = 0; i < COUNT_OF(plain); i++)
            is_known |= strcmp(part, plain[i]) == 0;
        if (!matrices && part[0] == 'x' && part[1] && strchr("124", part[1]) && !part[2])
            matrices = (unsigned)(part[1] - '0');
        else if (!is_known)
            return error_usage(err, "rafter knows ldmatrix for m8n8 and b16, with .x1, .x2 or .x4 and .trans; not .%s",
                               part);
    }
    if (!matrices)
        return error_usage(err, "say how many matrices ldmatrix loads: ldmatrix.x1, .x2 or .x4");
    out->is_ldmatrix = true;
    out->title = arena_printf(&out->arena, "ldmatrix.m8n8.x%u%s.b16", matrices, is_transposed ? ".trans" : "");
    out->remark = "Lane 8 * matrix + row gives the address of a row. Slot 2 * r is the low half of register r, and "
                  "the next its high half. From PTX's documentation; checked on an H100.";
    out->layout =
        (struct mma_layout){.extent = {matrices, LDMATRIX_SIDE, LDMATRIX_SIDE}, .element_bits = 16, .lanes = WARP};
    return lay_out(out, MMA_D, is_transposed ? "i0 | i j | b" : "j0 | j i | b", err);
}

static int list_places(const struct mma_filter *filter, struct fragment *out, struct error *err)
{
    const struct mma_layout *layout = &out->layout;
    for (struct mma_place place = {0}; place.lane < layout->lanes; place.lane++) {
        for (place.slot = 0; place.slot < layout->slots; place.slot++) {
            struct mma_element element;
            bool is_wanted = mma_layout_element(layout, place, &element) &&
                             (filter->lane < 0 || filter->lane == (int)place.lane) &&
                             (filter->word < 0 || filter->word == (int)place.slot);
            for (enum mma_axis axis = 0; is_wanted && axis < MMA_AXES; axis++)
                is_wanted = filter->at[axis] < 0 || filter->at[axis] == (int)element.at[axis];
            if (is_wanted)
                *ARRAY_PUSH(out->places) = (struct fragment_place){place.lane, place.slot, element};
        }
    }
    out->is_filtered = out->places.count < (size_t)layout->lanes * layout->slots;
    return out->places.count
               ? 0
               : error_usage(err, "nothing is there: %s has %u x %u elements in %u lanes, in slots 0 to %u", out->title,
                             layout->extent[MMA_ROW], layout->extent[MMA_COLUMN], layout->lanes, layout->slots - 1);
}

int fragment_find(const struct mma_set *set, const struct fragment_question *question, struct fragment *out,
                  struct error *err)
{
    *out = (struct fragment){.arch = set->architecture->name, .type.use = MMA_D};
    bool is_ldmatrix = text_starts_with(question->name, "ldmatrix");
    if ((is_ldmatrix ? find_ldmatrix(set, question->name, out, err) : find_declared(set, question, out, err)) < 0)
        return -1;
    out->formulas = mma_formulas_of(&(struct mma_operand){.matrix = out->type.use,
                                                          .layout = out->layout,
                                                          .columns = out->layout.extent[MMA_COLUMN]},
                                    &out->arena);
    return list_places(&question->filter, out, err);
}

void fragment_free(struct fragment *fragment)
{
    free(fragment->places.items);
    arena_free(&fragment->arena);
}
