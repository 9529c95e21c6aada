# The Python package, in python/collizone of the build folder. It has no compiled code of its own, so any Python can
# use what another has built. Debian's comes first, since that is the one for which apt installs cffi.
if(COLLIZONE_CLIENT_ONLY OR COLLIZONE_SANITIZE)
  return()
endif()
find_program(COLLIZONE_PYTHON python3 HINTS /usr/bin DOC "Python 3.10 or later, with cffi, to build the package")
execute_process(COMMAND ${COLLIZONE_PYTHON} -c "import cffi, sys; assert sys.version_info >= (3, 10)"
  RESULT_VARIABLE unusable ERROR_QUIET)
if(unusable)
  message(NOTICE "Collizone leaves out the Python package: COLLIZONE_PYTHON (${COLLIZONE_PYTHON}) is not "
    "Python 3.10 or later with cffi")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/collizone)
set(library libcollizone-scene.so.${PROJECT_VERSION_MAJOR})
set(include_folder ${PROJECT_SOURCE_DIR}/client/include)
file(GLOB headers CONFIGURE_DEPENDS ${include_folder}/collizone/*.h)
file(GLOB sources CONFIGURE_DEPENDS collizone/*.py collizone/*.pyi collizone/py.typed)

# Links, so that an edit needs no build.
file(MAKE_DIRECTORY ${package})
foreach(source ${sources})
  get_filename_component(name ${source} NAME)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

add_custom_command(OUTPUT ${package}/_declarations.py DEPENDS declare.py ${headers}
  COMMAND ${COLLIZONE_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/declare.py ${CMAKE_C_COMPILER} ${include_folder}
    ${package}/_declarations.py VERBATIM)
add_custom_command(OUTPUT ${package}/${library} DEPENDS collizone-scene
  COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:collizone-scene> ${package}/${library} VERBATIM)
add_custom_target(collizone_python ALL DEPENDS ${package}/_declarations.py ${package}/${library})

# What setup.py puts in a wheel.
set(for_wheel DESTINATION collizone COMPONENT python EXCLUDE_FROM_ALL)
set_target_properties(collizone-scene PROPERTIES INSTALL_RPATH $ORIGIN)
install(FILES ${sources} ${package}/_declarations.py ${for_wheel})
install(TARGETS collizone collizone-scene LIBRARY ${for_wheel} NAMELINK_SKIP)
