/* Searches of a world. */
#include "client/lib/world.h"
