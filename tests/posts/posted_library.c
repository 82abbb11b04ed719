/* A library whose function adds the library's number to the word that its argument points to. */
#include <stddef.h>

__attribute__((visibility("default"))) void add_number(const void* argument, size_t size) {
    if (size == sizeof(long*)) **(long* const*)argument += NUMBER;
}
