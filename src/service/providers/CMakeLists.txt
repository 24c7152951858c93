folder(providers USES github tunnel verify)
embed(providers e2b_guest_script ${CMAKE_CURRENT_SOURCE_DIR}/e2b_guest.sh)
embed(providers e2b_source_script ${CMAKE_CURRENT_SOURCE_DIR}/e2b_source.sh)
