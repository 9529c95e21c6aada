cmake_minimum_required(VERSION 3.20)
project(collizone VERSION 0.1.0 DESCRIPTION "A distributed collision service" LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(COLLIZONE_TESTS "Build the tests" OFF)
option(COLLIZONE_BENCHMARKS "Build the benchmarks, with the peer libraries that are installed" OFF)
option(COLLIZONE_FUZZ "Build the libFuzzer targets, which need clang, and the tests" OFF)
option(COLLIZONE_WERROR "Treat warnings as errors" OFF)
set(COLLIZONE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# A fused multiply-add rounds differently, so contraction would make the answer depend on the compiler.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wvla -Wformat=2
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
add_compile_definitions(_GNU_SOURCE CZ_VERSION_TEXT="${PROJECT_VERSION}")
if(COLLIZONE_WERROR)
  add_compile_options(-Werror)
endif()
if(COLLIZONE_FUZZ)
  set(COLLIZONE_TESTS ON)
  set(COLLIZONE_SANITIZE address,undefined)
  set(CMAKE_C_FLAGS_RELEASE "-O1 -gline-tables-only -fsanitize=fuzzer-no-link")
endif()
if(COLLIZONE_SANITIZE)
  add_compile_options(-fsanitize=${COLLIZONE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${COLLIZONE_SANITIZE})
endif()
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/client/include)

# cz_part(NAME SOURCES file... [LINK target...]): one internal part, as a static library.
function(cz_part name)
  cmake_parse_arguments(PART "" "" "SOURCES;LINK" ${ARGN})
  add_library(${name} STATIC ${PART_SOURCES})
  target_link_libraries(${name} PUBLIC ${PART_LINK})
endfunction()

foreach(part server/base server/collision server/collision/broad server/collision/swept server/dynamics proto proto/net proto/text server/worker
    server/coordinator server/host server/daemon client/lib client/scene client/load client/viewer client/cli
    client/examples deploy)
  add_subdirectory(${part})
endforeach()

add_subdirectory(client/python)

if(COLLIZONE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(COLLIZONE_BENCHMARKS)
  add_subdirectory(tests/bench)
endif()
