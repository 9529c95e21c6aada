# cmake -DPROGRAM=collizone -DFOLDER=man1 -P write.cmake: has the command write its page, and each command's.
file(REMOVE_RECURSE ${FOLDER})
file(MAKE_DIRECTORY ${FOLDER})
execute_process(COMMAND ${PROGRAM} --complete OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "\t[^\n]*\n" ";" commands "${listing}")
foreach(command ${commands})
  execute_process(COMMAND ${PROGRAM} --manual ${command} OUTPUT_FILE ${FOLDER}/collizone-${command}.1
    COMMAND_ERROR_IS_FATAL ANY)
endforeach()
execute_process(COMMAND ${PROGRAM} --manual OUTPUT_FILE ${FOLDER}/collizone.1 COMMAND_ERROR_IS_FATAL ANY)
