/* The SPANK plugin: --yasmin, and an option for each setting of the runtime.
 *
 * With root's rights it only registers its options. Everything else happens in the user's own
 * srun or salloc, or in a task that has already become the user, and no hook on a node ever fails. */

#include <ctype.h>
#include <errno.h>
#include <slurm/spank.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

SPANK_PLUGIN(yasmin, 1)

#define PREFIX "yasmin-"
#define MPI_TYPE "SLURM_MPI_TYPE"

struct setting {
    const char* variable;
    struct spank_option option;
    char name[SPANK_OPTION_MAXLEN];
};

static int on_option(int value, const char* argument, int remote);

static struct spank_option main_option = {"yasmin", NULL, "Run a Yasmin or OpenSHMEM program",
                                          0,        0,    on_option};

static struct setting settings[] = {
#define YASMIN_SETTING(field, name, kind, preset, help) \
    {"YASMIN_" name, {NULL, "VALUE", help, 1, 0, on_option}, PREFIX name},
#include "runtime/settings/settings.def"
#undef YASMIN_SETTING
};
static const struct setting* const settings_end = settings + sizeof settings / sizeof *settings;

/* Starts srun afresh with the same arguments. Returns only on failure. */
static void restart(void) {
    FILE* file = fopen("/proc/self/cmdline", "re");
    if (!file) return;
    char** words = NULL;
    for (size_t count = 0;; ++count) {
        char** grown = realloc(words, (count + 1) * sizeof *words);
        if (!grown) break;
        words = grown;
        words[count] = NULL;
        size_t capacity = 0;
        if (getdelim(&words[count], &capacity, '\0', file) >= 0) continue;
        words[count] = NULL;
        execv("/proc/self/exe", words);
        break;
    }
    free(words);
    fclose(file);
}

/* srun reads its MPI type from the environment before it looks at any option, hence the restart, which
 * comes before it has done anything. Searching its arguments earlier would mistake the program's own
 * for ours. An --mpi= on the command line still wins. */
static int on_option(int value, const char* argument, int remote) {
    (void)value, (void)argument;
    const char* type = getenv(MPI_TYPE);
    if (remote || (type && strcmp(type, "pmi2") == 0)) return ESPANK_SUCCESS;
    const spank_context_t context = spank_context();
    if (context != S_CTX_LOCAL && context != S_CTX_ALLOCATOR) return ESPANK_SUCCESS;
    if (setenv(MPI_TYPE, "pmi2", 1) == 0) {
        if (context == S_CTX_ALLOCATOR) return ESPANK_SUCCESS;
        restart();
    }
    slurm_error("yasmin: cannot choose PMI-2 (%s); use --mpi=pmi2 in place of --yasmin", strerror(errno));
    return ESPANK_ERROR;
}

int slurm_spank_init(spank_t spank, int count, char** defaults) {
    (void)count, (void)defaults;
    if (spank_context() == S_CTX_SLURMD) return ESPANK_SUCCESS;
    spank_option_register(spank, &main_option);
    for (struct setting* setting = settings; setting != settings_end; ++setting) {
        for (char* letter = setting->name; *letter; ++letter)
            *letter = *letter == '_' ? '-' : tolower(*letter);
        setting->option.name = setting->name;
        spank_option_register(spank, &setting->option);
    }
    return ESPANK_SUCCESS;
}

/* `entry` is from plugstack.conf, such as "link-timeout=30s". The job's own environment wins over it. */
static void apply_default(spank_t spank, const char* entry) {
    for (const struct setting* setting = settings; setting != settings_end; ++setting) {
        const char* key = setting->name + strlen(PREFIX);
        const size_t length = strlen(key);
        if (strncmp(entry, key, length) != 0 || entry[length] != '=') continue;
        spank_setenv(spank, setting->variable, entry + length + 1, 0);
        return;
    }
    slurm_error("yasmin: ignoring \"%s\" in plugstack.conf, which names no setting", entry);
}

/* A batch script is a task too, and hands what is set here to each srun in it. */
int slurm_spank_task_init(spank_t spank, int count, char** defaults) {
    bool wanted = spank_option_getopt(spank, &main_option, NULL) == ESPANK_SUCCESS;
    for (struct setting* setting = settings; setting != settings_end; ++setting) {
        char* value = NULL;
        if (spank_option_getopt(spank, &setting->option, &value) != ESPANK_SUCCESS || !value) continue;
        spank_setenv(spank, setting->variable, value, 1);
        wanted = true;
    }
    if (!wanted) return ESPANK_SUCCESS;
    spank_setenv(spank, MPI_TYPE, "pmi2", 1);
    for (int i = 0; i < count; ++i) apply_default(spank, defaults[i]);
    return ESPANK_SUCCESS;
}
