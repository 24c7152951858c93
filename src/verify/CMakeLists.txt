folder(verify USES job findings)
embed(verify apply_script ${CMAKE_CURRENT_SOURCE_DIR}/apply.sh)
embed(verify caches_script ${CMAKE_CURRENT_SOURCE_DIR}/caches.sh)
embed(verify locate_script ${CMAKE_CURRENT_SOURCE_DIR}/locate.awk)
