yasmin_add_part(yasmin_tree SOURCES branch.cpp relay.cpp USES yasmin_protocol)

yasmin_add_part(yasmin_tree_links
    SOURCES child_links.cpp local_connector.cpp login_socket.cpp parent_link.cpp
    USES yasmin_tree yasmin_connect yasmin_event_loop)
