# Writes OUTPUT, which defines the functions of assets.h from the files in WEB, DYGRAPHS and THREE.
function(join_files result)
  set(joined "")
  foreach(file ${ARGN})
    file(READ "${file}" text)
    string(APPEND joined "${text}\n")
  endforeach()
  string(REGEX REPLACE "/[/*]# sourceMappingURL=[^\n]*" "" joined "${joined}")
  set(${result} "${joined}" PARENT_SCOPE)
endfunction()

join_files(styles "${DYGRAPHS}/dygraph.min.css" "${WEB}/page.css")
file(READ "${WEB}/page.html" page_markup)
string(REPLACE "<style></style>" "<style>${styles}</style>" page_markup "${page_markup}")

# Each script only declares things, but for main.js, which must come last.
file(GLOB scripts "${WEB}/*.js")
list(FILTER scripts EXCLUDE REGEX "/main\\.js$")
join_files(page_script "${DYGRAPHS}/dygraph.min.js" ${scripts} "${WEB}/main.js")
join_files(three_script "${THREE}/three.min.js" "${THREE}/examples/js/controls/OrbitControls.js")
string(PREPEND three_script "/*! three.js, copyright its authors, under the MIT licence: threejs.org/license */\n")

file(WRITE "${OUTPUT}" "#include \"cli/page/assets.h\"\n\nusing namespace std::string_view_literals;\n")
foreach(name page_markup page_script three_script)
  file(APPEND "${OUTPUT}" "std::string_view assur::${name}() { return R\"asset(${${name}})asset\"sv; }\n")
endforeach()
