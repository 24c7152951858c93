folder(conform USES runs)
embed(conform conform_cases ${CMAKE_CURRENT_SOURCE_DIR}/cases.json)
