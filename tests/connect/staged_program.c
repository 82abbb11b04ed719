// Prints what a library of its own says.
#include <stdio.h>

int staged_answer(void);

int main(void) { return printf("%d\n", staged_answer()) < 0; }
