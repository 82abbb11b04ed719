// Goes through PMI-2 with Slurm's client library, and prints what it learns.

#include <slurm/pmi2.h>
#include <stdio.h>
#include <stdlib.h>

#define MUST(call) must(call, #call)

static void must(int result, const char* call) {
    if (result == PMI2_SUCCESS) return;
    fprintf(stderr, "%s failed\n", call);
    exit(9);
}

int main(int argc, char** argv) {
    int spawned, size, rank, program, length, found;
    char key[PMI2_MAX_KEYLEN], value[PMI2_MAX_VALLEN], mapping[PMI2_MAX_VALLEN];
    MUST(PMI2_Init(&spawned, &size, &rank, &program));
    if (argc > 1 && rank == size - 1) PMI2_Abort(1, argv[1]);

    snprintf(key, sizeof key, "key%d", rank);
    snprintf(value, sizeof value, "from;%d=", rank);
    MUST(PMI2_KVS_Put(key, value));
    MUST(PMI2_KVS_Fence());
    snprintf(key, sizeof key, "key%d", (rank + 1) % size);
    MUST(PMI2_KVS_Get(NULL, PMI2_ID_NULL, key, value, sizeof value, &length));
    MUST(PMI2_Info_GetJobAttr("PMI_process_mapping", mapping, sizeof mapping, &found));
    printf("%d/%d program=%d %s %s\n", rank, size, program, value, found ? mapping : "no mapping");
    MUST(PMI2_Finalize());
    return 0;
}
