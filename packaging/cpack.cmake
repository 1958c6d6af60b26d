# Wraps a tree that `make install` wrote. The Makefile passes the tree, the names and the format.
set(CPACK_PACKAGE_NAME sbpq)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "stable bounded priority queue")
set(CPACK_PACKAGE_DESCRIPTION "Shared and static libraries, C and C++ headers, pkg-config and CMake files.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The sbpq project")
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
find_program(CPACK_READELF_EXECUTABLE readelf)
