#include "collect/nvidia/exact/schedule.h"

#define SECOND_NS INT64_C(1000000000)

enum {
    /* Until this many launches have had the shape of an earlier one, the program may launch each kernel only once. */
    LOOP_EVIDENCE = 64,
    /* A benchmark runs a few kernels over and over, and then the next few: a window each would cost more than replay.
     */
    TIGHT_PERIOD = 4,
    TIGHT_EVIDENCE = 16,
    /* The layers of a model look like a loop too, so a lap is believed only after this many without news. */
    LAP_EVIDENCE = 16,
    DOUBTFUL_LAP = 512,
    /* Windows this early would go to work that never returns, such as filling a model's weights. */
    START_UP = 3 * DOUBTFUL_LAP,
    LONGEST_LAP = 1 << 14,
    /* A shape's arguments are noise once more than this many, and more than one in so many, were new. */
    NOISE_EVIDENCE = 16,
    NOISE_SHARE = 8,
    /* Opening a window for new arguments is a bet that they will come again. A learning rate does not, nor do unset
     * bytes that measuring itself changes. After this many lost bets, each needs so many times more repeats. */
    FREE_BETS = 3,
    BET_FACTOR = 8,
    /* Measuring may take this long and a share of the run, so that work which never settles is not slowed for ever. */
    ALLOWED_SECONDS = 120,
    ALLOWED_SHARE = 5,
};

/* The counter of instructions is a little coarse. */
static const double SAME_WORK_TOLERANCE = 0.001, SAME_WORK_MARGIN = 16;
/* An open window keeps the counters from other processes. */
static const int64_t LONGEST_IDLE_NS = SECOND_NS;

void schedule_start(struct schedule *schedule, enum replay_policy policy, uint64_t groups, int64_t now_ns)
{
    schedule->policy = policy;
    schedule->groups = groups;
    schedule->start_ns = now_ns;
    schedule->window = MEASURE_NOTHING;
}

static struct seen_work *find(struct schedule *schedule, uint64_t key)
{
    struct seen_work *set = schedule->seen[key % SCHEDULE_SETS], *stalest = set;
    for (struct seen_work *work = set; work < set + SCHEDULE_WAYS; work++) {
        if (work->key == key)
            return work;
        bool is_idle = !work->period && !work->groups, stalest_is_idle = !stalest->period && !stalest->groups;
        if (is_idle != stalest_is_idle ? is_idle : work->last < stalest->last)
            stalest = work;
    }
    *stalest = (struct seen_work){.key = key};
    return stalest;
}

static struct seen_work see(struct schedule *schedule, uint64_t key, bool is_novel)
{
    struct seen_work *work = find(schedule, key);
    work->period = work->last ? schedule->launch_count - work->last : 0;
    work->last = schedule->launch_count;
    work->count++;
    work->novel_count += is_novel;
    return *work;
}

/* Unset bytes among the arguments repeat by chance, after any time; a place in the loop comes round every lap. */
static void follow_lap(struct schedule *schedule, uint64_t period)
{
    if (!period)
        schedule->novel_launch = schedule->launch_count;
    else if (period <= LONGEST_LAP && period > schedule->next_lap)
        schedule->next_lap = period;
    if (schedule->next_lap >= schedule->lap || schedule->launch_count - schedule->lap_launch > 2 * schedule->lap) {
        schedule->lap = schedule->next_lap;
        schedule->next_lap = 0;
        schedule->lap_launch = schedule->launch_count;
    }
}

static void follow_shapes(struct schedule *schedule, const struct seen_work *shape)
{
    schedule->repeat_count += shape->period > 0;
    schedule->tight_count = shape->period && shape->period <= TIGHT_PERIOD ? schedule->tight_count + 1 : 0;
    if (schedule->tight_count >= TIGHT_EVIDENCE && schedule->lap <= TIGHT_PERIOD)
        schedule->replay_credit = TIGHT_PERIOD;
    else if (schedule->lap > TIGHT_PERIOD)
        schedule->replay_credit = 0;
}

static uint64_t lap_length(const struct schedule *schedule)
{
    return schedule->lap ? schedule->lap : 1;
}

static bool is_steady(const struct schedule *schedule)
{
    return schedule->launch_count - schedule->novel_launch >= LAP_EVIDENCE * lap_length(schedule);
}

static void settle_bet(struct schedule *schedule, uint64_t shape_key, uint64_t arguments_key)
{
    struct seen_work *arguments = find(schedule, arguments_key);
    if (arguments->is_bet && arguments->groups == schedule->groups) {
        arguments->is_bet = false;
        find(schedule, shape_key)->debt = 0;
    }
}

static bool is_same_work(double one, double other)
{
    return one <= other * (1 + SAME_WORK_TOLERANCE) + SAME_WORK_MARGIN &&
           other <= one * (1 + SAME_WORK_TOLERANCE) + SAME_WORK_MARGIN;
}

/* Its launches were seen to do different work, so it cannot stand for them. */
static bool is_varied(const struct seen_work *place)
{
    return !is_same_work(place->fewest_instructions, place->most_instructions);
}

/* Unset bytes often go back and forth between a few values, and each would otherwise want every group. */
static bool is_as_its_place(const struct schedule *schedule, const struct seen_work *arguments,
                            const struct seen_work *place)
{
    return place->groups == schedule->groups && !is_varied(place) && arguments->most_instructions > 0 &&
           is_same_work(arguments->fewest_instructions, place->most_instructions) &&
           is_same_work(arguments->most_instructions, place->fewest_instructions);
}

static bool may_bet(const struct seen_work *shape, const struct seen_work *arguments)
{
    uint64_t repeats = arguments->count;
    for (unsigned bet = FREE_BETS; bet <= shape->debt; bet++)
        repeats /= BET_FACTOR;
    return repeats > 0;
}

/* What its place lacks comes first, or work whose arguments are new in every lap would ask for group 0 for ever. */
static int choose_group(const struct schedule *schedule, uint64_t lacking, const struct seen_work *place)
{
    if (schedule->window >= 0)
        return lacking >> schedule->window & 1 ? schedule->window : MEASURE_NOTHING;
    bool is_starting = schedule->policy == REPLAY_AUTO && schedule->launch_count < START_UP && !is_steady(schedule);
    uint64_t urgent = lacking & ~place->groups;
    return is_starting ? MEASURE_NOTHING : __builtin_ctzll(urgent ? urgent : lacking);
}

int schedule_launch(struct schedule *schedule, uint64_t shape_key, struct exact_keys keys, bool is_demanded,
                    int64_t now_ns)
{
    schedule->launch_count++;
    schedule->betting_shape = 0;
    settle_bet(schedule, shape_key, keys.arguments);
    struct seen_work arguments = see(schedule, keys.arguments, false), place = see(schedule, keys.place, false);
    struct seen_work shape = see(schedule, shape_key, !arguments.period);
    follow_lap(schedule, place.period);
    follow_shapes(schedule, &shape);
    if (is_demanded && schedule->policy != REPLAY_NEVER)
        return MEASURE_BY_REPLAY;

    /* Arguments that seldom repeat say nothing, and then the place stands for the work. */
    bool is_noisy = shape.novel_count > NOISE_EVIDENCE && shape.novel_count > shape.count / NOISE_SHARE;
    bool has_own_work = !is_noisy && arguments.count > 1 + (place.groups == schedule->groups) &&
                        !is_as_its_place(schedule, &arguments, &place);
    bool is_proven = is_varied(&place) || arguments.is_bet || __builtin_popcountll(arguments.groups) > 1;
    has_own_work = has_own_work && (is_proven || may_bet(&shape, &arguments));
    if (has_own_work && !is_proven)
        schedule->betting_shape = shape_key;
    bool goes_by_place = !has_own_work && arguments.groups != schedule->groups;
    uint64_t lacking = schedule->groups & ~(goes_by_place ? place.groups : arguments.groups);
    if (schedule->policy == REPLAY_ALWAYS)
        return schedule->groups & ~arguments.groups ? MEASURE_BY_REPLAY : MEASURE_NOTHING;
    if (!lacking || schedule->spent_ns > ALLOWED_SECONDS * SECOND_NS + (now_ns - schedule->start_ns) / ALLOWED_SHARE)
        return MEASURE_NOTHING;

    if (schedule->policy == REPLAY_AUTO) {
        bool is_worth_replay = !shape.period || (has_own_work && !arguments.groups);
        if (schedule->repeat_count < LOOP_EVIDENCE)
            return is_worth_replay ? MEASURE_BY_REPLAY : MEASURE_NOTHING;
        if (is_worth_replay && schedule->replay_credit > 0) {
            schedule->replay_credit--;
            return MEASURE_BY_REPLAY;
        }
    }
    return has_own_work || place.period || is_demanded ? choose_group(schedule, lacking, &place) : MEASURE_NOTHING;
}

void schedule_note_window(struct schedule *schedule, int window)
{
    schedule->window = window;
    schedule->window_launch = schedule->launch_count;
}

void schedule_note_known(struct schedule *schedule, struct exact_keys keys, uint64_t groups)
{
    find(schedule, keys.arguments)->groups |= groups;
    find(schedule, keys.place)->groups |= groups;
}

void schedule_note_measured(struct schedule *schedule, struct exact_keys keys)
{
    schedule_note_known(schedule, keys, schedule->window >= 0 ? UINT64_C(1) << schedule->window : schedule->groups);
    if (schedule->betting_shape && (schedule->window < 0 || schedule->window_launch == schedule->launch_count)) {
        find(schedule, keys.arguments)->is_bet = true;
        find(schedule, schedule->betting_shape)->debt++;
    }
}

void schedule_note_instructions(struct schedule *schedule, struct exact_keys keys, double count)
{
    const uint64_t both[] = {keys.arguments, keys.place};
    for (size_t i = 0; i < 2 && count > 0; i++) {
        struct seen_work *work = find(schedule, both[i]);
        if (work->most_instructions == 0 || count < work->fewest_instructions)
            work->fewest_instructions = count;
        if (count > work->most_instructions)
            work->most_instructions = count;
    }
}

void schedule_note_cost(struct schedule *schedule, int64_t from_ns, int64_t until_ns)
{
    schedule->spent_ns += until_ns - from_ns;
    schedule->measured_ns = until_ns;
}

bool schedule_window_is_over(const struct schedule *schedule, int64_t now_ns)
{
    uint64_t length = lap_length(schedule);
    if (length < DOUBTFUL_LAP && !is_steady(schedule))
        length = DOUBTFUL_LAP;
    bool has_lasted = schedule->window >= 0 && schedule->launch_count - schedule->window_launch + 1 >= length;
    return has_lasted || (schedule->window != MEASURE_NOTHING && now_ns - schedule->measured_ns > LONGEST_IDLE_NS);
}
