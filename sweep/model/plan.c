#include "sweep/model/plan.h"

#include "scheduler/shuffle.h"

enum {
    LARGEST_COMMON_TEAM = 64,
    LARGEST_DEFAULT_TEAM = 256,
    FEWEST_MULTIPROCESSORS = 8,
    MOST_WORKER_PROCESSES = 16
};

/* Real machines' sizes and awkward ones, mixed so that even a short sweep spans the range. */
static const uint32_t first_teams[] = {16, 1,  3,  64, 2,  4,  256, 7,  32, 12, 5,  128, 6,   9,  24,
                                       48, 10, 96, 13, 17, 20, 28,  33, 40, 56, 72, 112, 192, 11, 14};

_Static_assert(COUNT_OF(first_teams) == PLAN_USUAL_TEAMS, "plan.h counts them");

/* Runs of two geometries cannot be compared in everything, so one joint run in this many keeps the baseline's.
 */
enum { JOINT_ROUND = 4 };

run_ranges run_ranges_up_to(uint32_t runs)
{
    run_ranges ranges = {0};
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_JOINT; config++)
        ranges.end[config] = runs;
    return ranges;
}

uint32_t run_ranges_longest(const run_ranges *ranges)
{
    uint32_t longest = 0;
    for (riffle_config config = 0; config < RIFFLE_CONFIG_COUNT; config++)
        if (ranges->end[config] - ranges->begin[config] > longest)
            longest = ranges->end[config] - ranges->begin[config];
    return longest;
}

/* Ranges that are too short for all the parts go to different ones. */
run_ranges run_ranges_share(const run_ranges *whole, uint32_t index, uint32_t count)
{
    run_ranges share;
    for (riffle_config config = 0; config < RIFFLE_CONFIG_COUNT; config++) {
        uint64_t length = whole->end[config] - whole->begin[config],
                 part = length < count ? (index + config) % count : index;
        share.begin[config] = whole->begin[config] + (uint32_t)(length * part / count);
        share.end[config] = whole->begin[config] + (uint32_t)(length * (part + 1) / count);
    }
    return share;
}

/* The libraries that MPI loads always count the cores, so in a rank that says nothing of the program. */
static bool can_vary_team(const run *baseline)
{
    return baseline->saw & (RIFFLE_SAW_FREE_TEAM | RIFFLE_SAW_TEAM_IN_COMMAND | RIFFLE_SAW_THREADS) ||
           (baseline->saw & RIFFLE_SAW_CORE_QUERY && baseline->ranks == 0) ||
           (baseline->saw & RIFFLE_SAW_REGION && baseline->saw & RIFFLE_SAW_TEAM_QUERY);
}

/* A process asks for that number once, so it cannot change from trial to trial. */
static bool can_vary_multiprocessors(const run *baseline)
{
    return baseline->gpu.multiprocessors > 1 && baseline->gpu.streams > 0 && !baseline->is_trial;
}

const char *plan_why_team_is_fixed(uint32_t saw)
{
    return saw & RIFFLE_SAW_TEAM_IN_VARIABLE ? "the command sets OMP_NUM_THREADS; write " THREADS_PLACEHOLDER
                                               " as its value, or in a script, ${OMP_NUM_THREADS:-N}"
                                             : "the program fixes its own team sizes; if it has an option for "
                                               "them, write " THREADS_PLACEHOLDER " as its value";
}

static const char *find_obstacle(riffle_config config, const run *baseline)
{
    uint32_t saw = baseline->saw;
    if (config == RIFFLE_CONFIG_REPEAT)
        return NULL;
    if (!(saw & RIFFLE_SAW_RUNTIME))
        return "riffle's library was not loaded; is the program statically linked?";
    if (config == RIFFLE_CONFIG_ENVIRONMENT)
        return NULL;
    if (config == RIFFLE_CONFIG_LOOP)
        return saw & RIFFLE_SAW_LOOP
                   ? NULL
                   : "no loop that RIFFLE_FOR or `riffle cc --loops` marks made two or more trips";
    if (config == RIFFLE_CONFIG_GEOMETRY ? can_vary_multiprocessors(baseline) : baseline->gpu.streams > 0)
        return NULL;
    if (config == RIFFLE_CONFIG_GEOMETRY
            ? can_vary_team(baseline) || saw & RIFFLE_SAW_FREE_SHAPE || baseline->token.ranks
            : baseline->team > 1 || saw & (RIFFLE_SAW_MOVABLE_INDICES | RIFFLE_SAW_LONE_TASK | RIFFLE_SAW_SIMD |
                                           RIFFLE_SAW_MPI_CHOICE))
        return NULL;
    if (baseline->ranks && !(saw & (RIFFLE_SAW_LAUNCH | RIFFLE_SAW_REGION)))
        return config == RIFFLE_CONFIG_GEOMETRY
                   ? "the command fixes its number of ranks; write " RANKS_PLACEHOLDER " in its place"
                   : "no floating-point reduction or receive from any source was varied";
    if (saw & RIFFLE_SAW_LAUNCH)
        return config == RIFFLE_CONFIG_GEOMETRY
                   ? "no launch accepts another geometry; see RIFFLE_LAUNCH_WITH"
                   : "no kernel had several blocks, warps or lanes that riffle could move";
    if (saw & RIFFLE_SAW_REGION && config == RIFFLE_CONFIG_GEOMETRY)
        return plan_why_team_is_fixed(saw);
    if (saw & RIFFLE_SAW_REGION)
        return saw & RIFFLE_SAW_TEAM_IN_VARIABLE
                   ? "every parallel region has one thread; see the command's own OMP_NUM_THREADS"
                   : "every parallel region has one thread";
    return saw & RIFFLE_SAW_CUDA ? "no kernel was launched that riffle could vary"
                                 : "no OpenMP region or CUDA kernel ran";
}

/* What a kernel with unchecked macros shows is confirmed against runs that vary the schedule alone. */
static bool can_join(riffle_config config, const run *baseline)
{
    return !find_obstacle(config, baseline) &&
           !(config == RIFFLE_CONFIG_SCHEDULE && baseline->saw & RIFFLE_SAW_UNCHECKED_MACROS);
}

/* Those of the configurations from `first` on. 0 unless two or more can be joined. */
static uint32_t join_sources(riffle_config first, const run *baseline)
{
    uint32_t sources = 0, joined = 0;
    for (riffle_config config = first; config < RIFFLE_CONFIG_JOINT; config++) {
        sources |= can_join(config, baseline) ? riffle_config_sources(config) : 0;
        joined += can_join(config, baseline);
    }
    return joined > 1 ? sources : 0;
}

bool plan_is_joined(riffle_config config, const run *baseline)
{
    return join_sources(RIFFLE_CONFIG_GEOMETRY, baseline) & riffle_config_sources(config);
}

const char *plan_obstacle(riffle_config config, const run *baseline)
{
    if (config != RIFFLE_CONFIG_JOINT)
        return find_obstacle(config, baseline);
    return plan_is_joined(config, baseline) ? NULL : "fewer than two configurations have something to vary";
}

bool plan_can_run(const sweep_options *options, riffle_config config, const run *plain, const run *baseline)
{
    bool is_wanted = config == RIFFLE_CONFIG_JOINT ? options->is_planned : options->configs[config];
    if (!is_wanted || plan_obstacle(config, baseline))
        return false;
    if (config != RIFFLE_CONFIG_REPEAT)
        return baseline->outcome == RUN_OK;
    return plain->outcome == RUN_OK || (baseline->outcome == RUN_OK && plain->outcome != RUN_TIMED_OUT);
}

static bool is_first_team(uint32_t team)
{
    for (size_t i = 0; i < COUNT_OF(first_teams); i++)
        if (first_teams[i] == team)
            return true;
    return false;
}

/* A team gives the same bits each time, so every size comes once before any comes twice. */
static uint32_t default_team(uint64_t seed, uint32_t index)
{
    index %= LARGEST_DEFAULT_TEAM - 1;
    if (index < COUNT_OF(first_teams))
        return first_teams[index];
    uint32_t shuffled[LARGEST_DEFAULT_TEAM], *team = shuffled;
    riffle_shuffle_fill(shuffled, (riffle_shuffle){seed, 0, RIFFLE_POLICY_FISHER_YATES}, LARGEST_DEFAULT_TEAM);
    for (uint32_t place = COUNT_OF(first_teams);; team++)
        if (*team + 1 != RIFFLE_BASELINE_TEAM && !is_first_team(*team + 1) && place++ == index)
            return *team + 1;
}

/* A run's time grows with its team. A joint run is new whatever its team, so it leaves out most large ones. */
static bool is_too_dear_for_joint_run(uint64_t seed, uint32_t index)
{
    uint32_t team = default_team(seed, index);
    return index >= PLAN_USUAL_TEAMS || (team > LARGEST_COMMON_TEAM && team != LARGEST_DEFAULT_TEAM);
}

/* A process for each core takes far more memory than a thread does. */
static uint32_t team_for(const riffle_token *token, const run *baseline, uint64_t seed, uint32_t index)
{
    bool has_workers = baseline->saw & RIFFLE_SAW_CORE_QUERY && !baseline->ranks &&
                       baseline->processes.count > baseline->token.team;
    if (!has_workers && !(token->config == RIFFLE_CONFIG_JOINT && is_too_dear_for_joint_run(seed, index)))
        return default_team(seed, index);
    index %= MOST_WORKER_PROCESSES - 1;
    for (uint32_t place = 0;; place++)
        if (default_team(seed, place) <= MOST_WORKER_PROCESSES && index-- == 0)
            return default_team(seed, place);
}

/* A list that outnumbers the runs is sampled evenly, both ends included. */
static uint32_t listed_team(const sweep_options *options, uint32_t index, uint32_t runs)
{
    size_t count = options->teams.count;
    if (count <= runs || runs <= 1)
        return options->teams.items[index % count];
    return options->teams.items[index % runs * (count - 1) / (runs - 1)];
}

/* Real models' sizes, and then any that a GPU could have: libraries count on a few whole pairs. A list keeps to
 * what this GPU has, unless that leaves nothing. */
static uint32_t multiprocessors_for(const sweep_options *options, uint32_t real, uint32_t index)
{
    static const uint32_t models[] = {16, 114, 78, 108, 40, 132, 58, 84, 142};
    SCOPED count_list sizes = {0};
    FOR_EACH(size, options->multiprocessors)
        if (*size <= real)
            LIST_ADD(sizes, *size);
    if (options->multiprocessors.count > 0)
        return sizes.items ? sizes.items[index % sizes.count] : options->multiprocessors.items[0];
    for (size_t i = 0; i < COUNT_OF(models); i++)
        if (models[i] < real && index-- == 0)
            return models[i];
    uint32_t drawn = (uint32_t)(riffle_mix(options->seed, index) % (real - 1));
    return real > FEWEST_MULTIPROCESSORS
               ? FEWEST_MULTIPROCESSORS + drawn % (real - FEWEST_MULTIPROCESSORS) / 2 * 2
               : 1 + drawn;
}

uint32_t plan_count_turns(const sweep_options *options, const run *baseline)
{
    uint32_t turns = can_vary_multiprocessors(baseline) + (options->ranks.count > 1) +
                     (can_vary_team(baseline) || baseline->saw & RIFFLE_SAW_FREE_SHAPE);
    return turns ? turns : 1;
}

uint32_t plan_count_geometries(const sweep_options *options, const run *baseline)
{
    if (baseline->saw & RIFFLE_SAW_CUDA || (can_vary_team(baseline) && options->teams.count == 0))
        return options->runs;
    size_t teams = can_vary_team(baseline) ? options->teams.count : 1,
           ranks = options->ranks.count > 1 ? options->ranks.count - 1 : 1,
           count = (teams > ranks ? teams : ranks) * plan_count_turns(options, baseline);
    return count < options->runs ? (uint32_t)count : options->runs;
}

/* One thing at a time: those that can vary take turns. A marked launch varies its shape in every run. */
static void choose_geometry(riffle_token *token, const sweep_options *options, uint32_t index,
                            const run *baseline)
{
    uint32_t has_gpu = can_vary_multiprocessors(baseline), has_ranks = options->ranks.count > 1,
             turns = plan_count_turns(options, baseline), turn = index % turns, round = index / turns;
    if (turn < has_gpu)
        token->multiprocessors = multiprocessors_for(options, baseline->gpu.multiprocessors, round);
    else if (turn < has_gpu + has_ranks)
        token->ranks = options->ranks.items[1 + round % (options->ranks.count - 1)];
    else if (can_vary_team(baseline))
        token->team = options->teams.count ? listed_team(options, round, options->runs / turns)
                                           : team_for(token, baseline, options->seed, round);
}

/* Geometry always makes its own first run, so these start from its second. The runs past --runs stand in for
 * those whose team the program has refused. */
static void choose_joint(riffle_token *token, const sweep_options *options, uint32_t index, const run *baseline)
{
    uint32_t sources = join_sources(RIFFLE_CONFIG_GEOMETRY, baseline),
             others = join_sources(RIFFLE_CONFIG_SCHEDULE, baseline);
    if (index % JOINT_ROUND == JOINT_ROUND - 1 || index >= options->runs)
        sources = others ? others : sources;
    else if (sources & RIFFLE_SOURCE_GEOMETRY)
        choose_geometry(token, options, 1 + index - index / JOINT_ROUND, baseline);
    token->sources = sources == RIFFLE_ALL_SOURCES ? 0 : sources;
    /* One thread or one rank has one schedule, so once is enough. */
    for (uint32_t earlier = 0; earlier < index - index / JOINT_ROUND; earlier++) {
        riffle_token before = {.config = RIFFLE_CONFIG_JOINT};
        choose_geometry(&before, options, 1 + earlier, baseline);
        token->team = token->team == 1 && before.team == 1 ? baseline->token.team : token->team;
        token->ranks = token->ranks == 1 && before.ranks == 1 ? baseline->token.ranks : token->ranks;
    }
}

riffle_token plan_token(const sweep_options *options, riffle_config config, uint32_t index, const run *baseline)
{
    riffle_token token = {.config = config,
                          .team = RIFFLE_BASELINE_TEAM,
                          .ranks = options->ranks.count ? options->ranks.items[0] : 0,
                          .holds_counter = baseline && baseline->token.holds_counter,
                          .is_r1 = baseline && baseline->token.is_r1};
    if (!baseline || config == RIFFLE_CONFIG_REPEAT)
        return token;
    token.seed = riffle_mix(riffle_mix(options->seed, config), index);
    token.team = baseline->token.team;
    token.trials_only = baseline->is_trial;
    if (config == RIFFLE_CONFIG_JOINT)
        choose_joint(&token, options, index, baseline);
    if (riffle_token_varies(&token, RIFFLE_SOURCE_SCHEDULE) && !token.is_r1) {
        token.strategy = options->strategy;
        token.steps = baseline->steps;
    }
    if (config == RIFFLE_CONFIG_GEOMETRY)
        choose_geometry(&token, options, index, baseline);
    if (riffle_token_varies(&token, RIFFLE_SOURCE_SCHEDULE | RIFFLE_SOURCE_LOOP))
        token.policy = options->policy;
    if (riffle_token_varies(&token, RIFFLE_SOURCE_SCHEDULE) && baseline->gpu.streams > 0) {
        token.stream_turns = baseline->gpu.streams < options->runs ? baseline->gpu.streams : options->runs;
        token.stream_turn = 1 + index % token.stream_turns;
    }
    return token;
}
