find_package(Qt6 REQUIRED COMPONENTS Core Widgets)
find_library(qscintilla_library qscintilla2_qt6 REQUIRED)

reel_library(viewer_models
  include/reel/viewer/cursor.h
  src/models/cursor.cpp
  src/models/snapshot.cpp
  src/models/stack_model.cpp
  src/models/variables_model.cpp)
set_target_properties(reel_viewer_models PROPERTIES AUTOMOC ON)
target_include_directories(reel_viewer_models PRIVATE src)
target_link_libraries(reel_viewer_models PUBLIC reel::replay Qt6::Core)

reel_library(viewer_widgets
  src/widgets/main_window.cpp
  src/widgets/source_pane.cpp
  src/widgets/source_view.cpp
  src/widgets/stack_pane.cpp
  src/widgets/time_pane.cpp
  src/widgets/variables_pane.cpp)
target_include_directories(reel_viewer_widgets PRIVATE src)
target_link_libraries(reel_viewer_widgets PUBLIC reel::viewer_models Qt6::Widgets ${qscintilla_library})

reel_program(reel-view src/main.cpp)
target_link_libraries(reel-view PRIVATE reel::viewer_widgets)
