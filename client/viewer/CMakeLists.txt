# The viewer: its page is bundled from npm's packages and built into the command. Without the means for that,
# absent.c stands in for it, and says why.
set(COLLIZONE_VIEWER AUTO CACHE STRING "Build the viewer: ON, OFF, or AUTO for if npm and wslay are there")

set(page ${CMAKE_CURRENT_BINARY_DIR}/page)

# Installs the locked packages into the build folder, unless they are there already.
function(cz_fetch_page_packages failure)
  foreach(file package.json package-lock.json .npmrc)
    configure_file(page/${file} ${page}/${file} COPYONLY)
  endforeach()
  file(SHA256 ${page}/package-lock.json wanted)
  if(EXISTS ${page}/node_modules/.${wanted})
    return()
  endif()
  execute_process(COMMAND ${NPM} ci --omit=dev --fetch-retries=1 --fetch-retry-mintimeout=1000
    WORKING_DIRECTORY ${page} RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE complaint TIMEOUT 300)
  if(status EQUAL 0)
    file(TOUCH ${page}/node_modules/.${wanted})
  else()
    message(NOTICE "${complaint}")
    set(${failure} "npm could not fetch its packages" PARENT_SCOPE)
  endif()
endfunction()

find_program(NPM npm)
find_library(WSLAY wslay)
find_path(WSLAY_FOLDER wslay/wslay.h)
string(TOUPPER "${COLLIZONE_VIEWER}" COLLIZONE_VIEWER)
set(absence "")
if(NOT COLLIZONE_VIEWER)
  set(absence "COLLIZONE_VIEWER was off")
elseif(NOT NPM)
  set(absence "npm was not found")
elseif(NOT WSLAY OR NOT WSLAY_FOLDER)
  set(absence "the wslay library was not found")
else()
  cz_fetch_page_packages(absence)
endif()

if(absence)
  if(COLLIZONE_VIEWER AND NOT COLLIZONE_VIEWER STREQUAL AUTO)
    message(FATAL_ERROR "The viewer cannot be built, since ${absence}.")
  endif()
  message(NOTICE "The viewer is left out, since ${absence}. All else is built.")
  cz_part(cz_viewer SOURCES absent.c LINK cz_daemon)
  target_compile_definitions(cz_viewer PRIVATE "CZ_VIEWER_ABSENCE=\"${absence}\"")
  return()
endif()

file(GLOB page_sources CONFIGURE_DEPENDS page/src/*)
set(assets index.html viewer.js viewer.css icon.svg licences.txt)
list(TRANSFORM assets PREPEND ${page}/dist/)
add_custom_command(OUTPUT ${assets} ${page}/dist/digest.h
  COMMAND ${CMAKE_COMMAND} -E rm -rf src
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/page/src src
  COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/page/bundle.mjs .
  COMMAND ${NPM} run --silent bundle
  DEPENDS ${page_sources} page/bundle.mjs page/package-lock.json
  WORKING_DIRECTORY ${page} COMMENT "Bundling the viewer's page")

cz_part(cz_viewer
  SOURCES assets.c cavities.c deck.c frame.c gaps.c hand.c inspect.c packet.c sampler.c shapes.c status.c viewer.c visit.c zones.c
    ${PROJECT_SOURCE_DIR}/server/daemon/websocket.c ${page}/dist/digest.h
  LINK cz_client cz_daemon ${WSLAY})
target_include_directories(cz_viewer SYSTEM PRIVATE ${WSLAY_FOLDER})
# The digest tells a compiler's cache that the files have changed, which it cannot see through the assembler.
set_source_files_properties(assets.c PROPERTIES COMPILE_DEFINITIONS "CZ_VIEWER_ASSETS=\"${page}/dist\""
  COMPILE_OPTIONS "-include;${page}/dist/digest.h" OBJECT_DEPENDS "${assets}")
