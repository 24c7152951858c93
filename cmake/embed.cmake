# Writes INPUT to OUTPUT as the C string SYMBOL. Run by embed().
file(READ ${INPUT} hex HEX)
string(REGEX REPLACE "(................................)" "\\1\"\n\"" hex "${hex}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "\\\\x\\1" escaped "${hex}")
file(WRITE ${OUTPUT} "const char ${SYMBOL}[] =\n\"${escaped}\";\n")
