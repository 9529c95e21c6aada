unset(RAYS_BULLET_FOUND CACHE) # look again, in case it has been installed
pkg_check_modules(RAYS_BULLET QUIET bullet-float64)

# The target `rays` always exists; the program does if Bullet is installed.
add_custom_target(rays)
if(NOT RAYS_BULLET_FOUND)
  message(STATUS "The ray benchmark is skipped: pkg-config finds no bullet-float64")
  file(REMOVE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bench_rays)
  return()
endif()

add_executable(bench_rays bullet.cpp main.c scene.c)
target_compile_options(bench_rays PRIVATE ${RAYS_BULLET_CFLAGS_OTHER})
target_include_directories(bench_rays SYSTEM PRIVATE ${RAYS_BULLET_INCLUDE_DIRS})
target_link_directories(bench_rays PRIVATE ${RAYS_BULLET_LIBRARY_DIRS})
target_link_libraries(bench_rays PRIVATE collizone m ${RAYS_BULLET_LIBRARIES})
set_target_properties(bench_rays PROPERTIES CXX_STANDARD 17)
add_dependencies(rays bench_rays)
