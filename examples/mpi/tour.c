// A tour of plain MPI, with nothing of Yasmin in it: the four send modes, non-blocking calls and
// collectives. Every step checks what it receives.
//
//     mpicc tour.c -o tour && yrun -f hosts ./tour

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int rank, size, left, right;

static void expect(const char* step, int got, int wanted) {
    if (got == wanted) return;
    fprintf(stderr, "%s: rank %d got %d instead of %d\n", step, rank, got, wanted);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void passed(const char* step) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) printf("%s: ok\n", step);
}

typedef int Send(const void*, int, MPI_Datatype, int, int, MPI_Comm);

// Each rank sends its number to the right. A ready send is legal only once the matching receive is
// posted, and a ring of synchronous sends would deadlock otherwise, so the receives come first.
static void pass_around(const char* mode, Send* send) {
    int received = -1;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, left, 0, MPI_COMM_WORLD, &request);
    MPI_Barrier(MPI_COMM_WORLD);
    send(&rank, 1, MPI_INT, right, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect(mode, received, left);
    passed(mode);
}

static void send_modes(void) {
    pass_around("standard send", MPI_Send);
    pass_around("synchronous send", MPI_Ssend);
    pass_around("ready send", MPI_Rsend);

    char buffer[MPI_BSEND_OVERHEAD + sizeof(int)];
    void* detached;
    int detached_size;
    MPI_Buffer_attach(buffer, sizeof buffer);
    pass_around("buffered send", MPI_Bsend);
    MPI_Buffer_detach(&detached, &detached_size);
}

// A halo exchange with both neighbours at once, while a non-blocking allreduce is under way.
static void non_blocking_calls(void) {
    int from_left = -1, from_right = -1, sum = 0;
    MPI_Request requests[5];
    MPI_Status statuses[5];
    MPI_Irecv(&from_left, 1, MPI_INT, left, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&from_right, 1, MPI_INT, right, 2, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(&rank, 1, MPI_INT, right, 1, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(&rank, 1, MPI_INT, left, 2, MPI_COMM_WORLD, &requests[3]);
    MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[4]);
    MPI_Waitall(5, requests, statuses);
    expect("from the left", from_left, left);
    expect("from the right", from_right, right);
    expect("non-blocking sum", sum, size * (size - 1) / 2);
    passed("non-blocking calls");
}

static void collectives(void) {
    int* out = calloc(size, sizeof *out);
    int* in = calloc(size, sizeof *in);

    int factor = rank == 0 ? 7 : 0;
    MPI_Bcast(&factor, 1, MPI_INT, 0, MPI_COMM_WORLD);
    expect("broadcast", factor, 7);

    int share = -1;
    for (int i = 0; i < size; ++i) out[i] = factor * i;
    MPI_Scatter(out, 1, MPI_INT, &share, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Allgather(&share, 1, MPI_INT, in, 1, MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < size; ++i) expect("scatter, then gather", in[i], 7 * i);

    int largest = -1;
    MPI_Reduce(&share, &largest, 1, MPI_INT, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0) expect("reduce", largest, 7 * (size - 1));

    for (int i = 0; i < size; ++i) out[i] = rank * size + i;
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < size; ++i) expect("all-to-all", in[i], i * size + rank);

    free(in);
    free(out);
    passed("collectives");
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;

    send_modes();
    non_blocking_calls();
    collectives();

    MPI_Finalize();
    return 0;
}
