#pragma once

/* The Makefile reads this line too. */
#define LOCKSTEP_VERSION "0.1.0"
