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

# A folder may use only folders that come before it.
foreach(name base wire supervisor job reports findings verify config init http docker sandbox wasm runner github tunnel provider
    store live engine conform tools app preview web server cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${name}/CMakeLists.txt)
    add_subdirectory(src/${name})
  endif()
endforeach()

include(cmake/package.cmake)

if(RANPROOF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
