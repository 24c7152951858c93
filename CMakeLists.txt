cmake_minimum_required(VERSION 3.22)
project(ranproof VERSION 0.1.0 LANGUAGES C)

option(RANPROOF_WERROR "Treat warnings as errors" OFF)
option(RANPROOF_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(RANPROOF_FUZZ "Link tests/fuzz with libFuzzer, which needs clang" OFF)
option(RANPROOF_STATIC_CLI "Link ranproof statically if that can be done, to start sooner" ON)
option(RANPROOF_TESTS "Build the unit tests and the tests' own programs" OFF)

include(cmake/flags.cmake)
include(cmake/folder.cmake)
find_package(PkgConfig REQUIRED)

add_subdirectory(src)

include(cmake/package.cmake)

if(RANPROOF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
