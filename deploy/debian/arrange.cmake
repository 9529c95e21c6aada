# CPack runs this on the installed files, to put them where and as Debian wants them.
set(root ${CPACK_TEMPORARY_DIRECTORY})
set(share ${root}/usr/share)

file(RENAME ${share}/doc/collizone/LICENSE ${share}/doc/collizone/copyright)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)

file(GLOB pages ${share}/man/man1/*)
execute_process(COMMAND gzip --best --no-name ${pages} COMMAND_ERROR_IS_FATAL ANY)
