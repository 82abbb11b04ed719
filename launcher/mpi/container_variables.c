#include "container_variables.h"

#include <string.h>

#include "variables.h"

/* Arrays, since each pointer would cost every rank a relocation. */
struct Starter {
    char name[12];
    char passing_prefix[16];        /* Gets a variable into a container whose environment is cleared. */
    char own_pids[40], own_shm[40]; /* The options that give it a pid namespace, and a /dev/shm. */
};

#define APPTAINER_OPTIONS "--pid -p --containall -C --compat", "--contain -c --containall -C --compat"
static const struct Starter starters[] = {
    {"apptainer", "APPTAINERENV_", APPTAINER_OPTIONS},
    {"singularity", "SINGULARITYENV_", APPTAINER_OPTIONS},
    {"bwrap", "", "--unshare-pid --unshare-all", "--dev"},
};

static const struct Starter* find_starter(const char* word) {
    const char* slash = strrchr(word, '/');
    for (size_t i = 0; i < sizeof starters / sizeof *starters; ++i) {
        if (strcmp(slash ? slash + 1 : word, starters[i].name) == 0) return &starters[i];
    }
    return NULL;
}

bool is_container_starter(const char* word) { return find_starter(word); }

static bool is_listed(const char* word, const char* list) {
    for (size_t size; (size = strcspn(list, " ")) > 0; list += size + (list[size] == ' ')) {
        if (strncmp(word, list, size) == 0 && !word[size]) return true;
    }
    return false;
}

/* `words` follow the starter's name. Short options count only up to an image and a program, which may have
 * the same. */
static bool has_option(char* const words[], const char* options) {
    bool program_has_begun = false;
    for (size_t i = 0; words[i]; ++i) {
        if ((starts_with(words[i], "--") || !program_has_begun) && is_listed(words[i], options)) return true;
        program_has_begun |= i > 1 && words[i][0] != '-' && words[i - 1][0] != '-';
    }
    return false;
}

static bool binds_shm(char* const words[]) {
    while (*words && !strstr(*words, "/dev/shm")) ++words;
    return *words;
}

static bool is_launchers_own(const char* variable) {
    static const char starts[][28] = {
        "PMI_", "PMIX_", "MPICH_PMI_VERSION=", "OMPI_MCA_schizo=", "OMPI_MCA_mpi_oversubscribe="};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; ++i) {
        if (starts_with(variable, starts[i])) return true;
    }
    return false;
}

struct Additions {
    char* const* environment;
    const char* passing_prefix;
    char* text;
    size_t size;
};

/* What the user has set stands. */
static void add(struct Additions* to, const char* prefix, const char* variable) {
    if (find_by_name(to->environment, prefix, variable)) return;
    if (to->text) stpcpy(stpcpy(to->text + to->size, prefix), variable);
    to->size += strlen(prefix) + strlen(variable) + 1;
}

static void add_setting(struct Additions* to, const char* setting) {
    add(to, "", setting);
    const char* users = find_by_name(to->environment, "", setting);
    if (*to->passing_prefix) add(to, to->passing_prefix, users ? users : setting);
}

size_t write_container_variables(char* const words[], char* const environment[], char* text) {
    const struct Starter* starter = find_starter(*words++);
    struct Additions to = {environment, starter->passing_prefix, NULL, 0};
    to.text = text;
    const bool own_shm = has_option(words, starter->own_shm) && !binds_shm(words);

    /* Containers may not read each other's memory, nor open each other's descriptors through /proc. */
    add_setting(&to, "UCX_POSIX_USE_PROC_LINK=n");
    add_setting(&to, own_shm ? "UCX_TLS=^sm" : "UCX_TLS=^cma");
    add_setting(&to, "MPIR_CVAR_CH4_CMA_ENABLE=0");
    add_setting(&to, "OMPI_MCA_btl_vader_single_copy_mechanism=none");
    /* Open MPI takes a neighbour with its own process id for itself, and crashes. */
    if (own_shm || has_option(words, starter->own_pids)) add_setting(&to, "OMPI_MCA_btl=^sm,vader");
    if (own_shm) add_setting(&to, "MPIR_CVAR_NOLOCAL=1");

    for (; *environment; ++environment) {
        if (is_launchers_own(*environment)) add(&to, starter->passing_prefix, *environment);
    }
    return to.size;
}
