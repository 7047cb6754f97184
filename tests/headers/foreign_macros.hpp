// The macros that Qt, X11 and windows.h define under ordinary names. Programs are built with this included first.
#pragma once

#include <version>  // libstdc++ removes `min` and `max` the first time that it is included

// NOLINTBEGIN(bugprone-macro-parentheses)
// clang-format off
#define slots
#define signals public
#define emit
#define foreach(a, b) for (a : b)
#define forever for (;;)

#define Above 0
#define Always 2
#define Below 1
#define Bool int
#define Complex 0
#define Convex 2
#define Expose 12
#define False 0
#define None 0L
#define Opposite 4
#define Status int
#define Success 0
#define True 1
#define Unsorted 0

#define DELETE 0x10000L
#define ERROR 0
#define IN
#define OPAQUE 2
#define OPTIONAL
#define OUT
#define Yield()
#define cdecl
#define far
#define hyper long long
#define interface struct
#define near
#define pascal
#define small char
// clang-format on

// The standard library is no part of the test.
#include <algorithm>
#include <atomic>
#include <charconv>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <limits>
#include <string>
#include <thread>
#include <vector>

#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
// NOLINTEND(bugprone-macro-parentheses)
