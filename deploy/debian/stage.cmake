# Run by CPack on the installed files. Adds what a .deb has and `cmake --install` does not.
set(here ${CMAKE_CURRENT_LIST_DIR})
set(stage ${CPACK_TEMPORARY_DIRECTORY})
set(doc ${stage}/usr/share/doc/ranproof)

function(stage_file name path)
  configure_file(${here}/${name} ${stage}${path} COPYONLY NO_SOURCE_PERMISSIONS)
endfunction()

stage_file(config.yml /etc/ranproof/config.yml)
stage_file(runner.default /etc/default/ranproof-runner)
stage_file(lintian-overrides /usr/share/lintian/overrides/ranproof)

file(READ ${here}/notices notices)
file(COPY_FILE ${doc}/LICENSE ${doc}/copyright)
file(APPEND ${doc}/copyright "\n${notices}")

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog "ranproof (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
  "  * Built from source. The git log has the changes.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")

file(GLOB pages ${stage}/usr/share/man/man?/*)
execute_process(COMMAND gzip -9n ${doc}/changelog ${pages} COMMAND_ERROR_IS_FATAL ANY)
# Whatever the builder's umask.
execute_process(COMMAND chmod -R u=rwX,go=rX ${stage} COMMAND_ERROR_IS_FATAL ANY)
