/* Collizone: what touches what, how deep and in which direction. Include this header alone.
 *
 * A call that can fail returns a cz_status, fills the cz_error if it is given one, and changes nothing.
 * No call aborts or prints. Text is UTF-8. Calls that free accept NULL. */
#ifndef COLLIZONE_COLLIZONE_H
#define COLLIZONE_COLLIZONE_H

#include <collizone/cavity.h>
#include <collizone/export.h>
#include <collizone/monitor.h>
#include <collizone/results.h>
#include <collizone/robot.h>
#include <collizone/search.h>
#include <collizone/service.h>
#include <collizone/shape.h>
#include <collizone/sharing.h>
#include <collizone/sweep.h>
#include <collizone/thin.h>
#include <collizone/types.h>
#include <collizone/world.h>

#endif
