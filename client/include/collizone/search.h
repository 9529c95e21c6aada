/* Questions about a world as it stands, in batches. */
#ifndef COLLIZONE_SEARCH_H
#define COLLIZONE_SEARCH_H

#include <collizone/world.h>

#endif
