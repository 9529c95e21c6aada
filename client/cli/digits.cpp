/* C has no shortest conversion, and printf is many times slower. assimp brings in the C++ library anyway. */
#include "client/cli/digits.h"

#include <charconv>

char *cz_digits_of_double(char *text, double value)
{
    return std::to_chars(text, text + CZ_MAX_DIGITS, value).ptr;
}

char *cz_digits_of_whole(char *text, uint64_t value)
{
    return std::to_chars(text, text + CZ_MAX_DIGITS, value).ptr;
}
