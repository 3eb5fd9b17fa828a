/* Marks what the shared library exports. Every other symbol is hidden. */
#pragma once

#define TILEWAVE_EXPORT __attribute__((visibility("default")))
