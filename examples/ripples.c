/* Waves pass through two slits and interfere. The pond is one array across all ranks: each rank
 * updates its own rows, and reads its neighbours' rows through the same pointer. Rank 0 draws it all.
 *
 *     yrun -n 4 ripples [STEPS] [--animate] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <yasmin.h>

enum { ROWS = 176, COLUMNS = 312, WALL = 48, ZOOM = 4, SHORE = 20 };
typedef float Row[512]; /* padded, so that two rows fill a page and no two ranks write to the same one */

static int is_wall(int y, int x) { return x / ZOOM == WALL / ZOOM && abs(abs(y - ROWS / 2) - 26) > 4; }

/* Replaces the heights of the step before `now` with those of the step after it. */
static void advance(Row* other, Row* now, int first, int end, int step) {
    for (int y = first > 0 ? first : 1; y < end && y < ROWS - 1; ++y) {
        other[y][0] = sinf(0.17f * (float)step);
        for (int x = 1; x < COLUMNS - 1; ++x) {
            const float pull = now[y - 1][x] + now[y + 1][x] + now[y][x - 1] + now[y][x + 1] - 4 * now[y][x];
            const int near_shore = x > WALL && (y < SHORE || y >= ROWS - SHORE || x >= COLUMNS - SHORE);
            const float kept = near_shore ? 0.86f : x < WALL ? 0.985f : 1;
            other[y][x] = is_wall(y, x) ? 0 : now[y][x] + kept * (now[y][x] - other[y][x]) + 0.4f * pull;
        }
    }
}

static void set_colour(int layer, Row* pond, int y, int x) {
    const float height = 0.5f + 0.5f * tanhf(5 * pond[y][x]);
    const int wall = is_wall(y, x);
    printf("\033[%d;2;%d;%d;%dm", layer, wall ? 230 : (int)(190 * height * height * height),
           wall ? 160 : (int)(20 + 225 * height * height), wall ? 60 : (int)(60 + 195 * height));
}

static void draw(Row* pond, int in_colour) {
    for (int y = 0; y < ROWS; y += 2 * ZOOM) {
        for (int x = 0; x < COLUMNS; x += ZOOM) {
            if (in_colour) {
                set_colour(38, pond, y, x);
                set_colour(48, pond, y + ZOOM, x);
                fputs("\u2580", stdout);
            } else {
                putchar(is_wall(y, x) ? '|' : " .:-=+*#%@"[(int)(9.9f * fmaxf(tanhf(5 * pond[y][x]), 0))]);
            }
        }
        puts(in_colour ? "\033[0m" : "");
    }
}

int main(int argc, char** argv) {
    sci_init(&argc, &argv);
    const int rank = sci_get_rank(sci_world());
    const int animate = strcmp(argv[argc - 1], "--animate") == 0;
    const int steps = argc > 1 + animate ? atoi(argv[1]) : 600;

    Row *pond[2], *own;
    size_t own_bytes;
    sci_distr_seg_p segment[2];
    for (int i = 0; i < 2; ++i) {
        if (sci_create_aligned_seg(sci_world(), (void**)&pond[i], ROWS, sizeof(Row), SCI_COHERENT,
                                   &segment[i]))
            return 1;
    }
    sci_get_own_part(segment[0], (void**)&own, &own_bytes);
    const int first = (int)(own - pond[0]), end = first + (int)(own_bytes / sizeof(Row));

    for (int step = 1; step <= steps; ++step) {
        advance(pond[step % 2], pond[1 - step % 2], first, end, step);
        sci_barrier(sci_world());
        if (rank == 0 && animate && step % 4 == 0 && step < steps) {
            draw(pond[step % 2], 1);
            printf("\033[%dA", ROWS / (2 * ZOOM));
            fflush(stdout);
            usleep(30000);
        }
    }
    if (rank == 0) {
        double energy = 0;
        for (int y = 0; y < ROWS; ++y) {
            for (int x = 0; x < COLUMNS; ++x) energy += pond[steps % 2][y][x] * pond[steps % 2][y][x];
        }
        draw(pond[steps % 2], animate);
        printf("energy %.6f after %d steps\n", energy, steps);
    }
    return sci_finalize();
}
