find_package(Qt6 REQUIRED COMPONENTS Core Widgets)
find_library(qscintilla_library qscintilla2_qt6 REQUIRED)

reel_library(viewer_models
  include/reel/viewer/bookmarks.h
  include/reel/viewer/cursor.h
  include/reel/viewer/row_model.h
  src/models/bookmarks.cpp
  src/models/cursor.cpp
  src/models/feeds.cpp
  src/models/job_queue.cpp
  src/models/row_model.cpp
  src/models/snapshot.cpp
  src/models/variables_model.cpp)
reel_precompile(reel_viewer_models <QAbstractItemModel> <thread>)
set_target_properties(reel_viewer_models PROPERTIES AUTOMOC ON)
target_include_directories(reel_viewer_models PRIVATE src)
target_link_libraries(reel_viewer_models PUBLIC reel::replay Qt6::Core)

reel_library(viewer_widgets
  src/widgets/comparison_window.cpp
  src/widgets/go_to_box.cpp
  src/widgets/list_panes.cpp
  src/widgets/main_window.cpp
  src/widgets/memory_pane.cpp
  src/widgets/menus.cpp
  src/widgets/profile_pane.cpp
  src/widgets/row_pane.cpp
  src/widgets/rules_pane.cpp
  src/widgets/source_pane.cpp
  src/widgets/source_view.cpp
  src/widgets/stack_pane.cpp
  src/widgets/theme.cpp
  src/widgets/timeline_painting.cpp
  src/widgets/timeline_view.cpp
  src/widgets/trail_panes.cpp
  src/widgets/variables_pane.cpp
  src/widgets/welcome.cpp)
reel_precompile(reel_viewer_widgets <QAbstractItemView> <QBoxLayout> <QLabel> <QLineEdit>)
reel_optimise_lightly(reel_viewer_widgets)
target_include_directories(reel_viewer_widgets PRIVATE src)
target_link_libraries(reel_viewer_widgets PUBLIC reel::viewer_models Qt6::Widgets ${qscintilla_library})

reel_program(reel-view src/main.cpp)
target_link_libraries(reel-view PRIVATE reel::viewer_widgets)
