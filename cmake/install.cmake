# The component "library": libtilewave.so, its headers, and files for find_package and pkg-config. The installed tree
# may be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tilewave)

install(TARGETS tilewave_shared EXPORT tilewave INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tilewave TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# The shared library asks nothing of its users, so the file of its target is the whole package.
install(EXPORT tilewave NAMESPACE tilewave:: FILE tilewaveConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(tilewaveConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tilewaveConfigVersion.cmake DESTINATION ${package_folder})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE pkgconfig_to_prefix)
cmake_path(APPEND pkgconfig_libdir "\${prefix}" ${CMAKE_INSTALL_LIBDIR})
cmake_path(APPEND pkgconfig_includedir "\${prefix}" ${CMAKE_INSTALL_INCLUDEDIR})
configure_file(cmake/tilewave.pc.in tilewave.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tilewave.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
