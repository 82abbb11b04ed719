yasmin_add_part(yasmin_tree SOURCES branch.cpp relay.cpp USES yasmin_protocol)

yasmin_add_part(yasmin_tree_connections
    SOURCES child_connections.cpp local_connector.cpp login_socket.cpp parent_connection.cpp
    USES yasmin_tree yasmin_connect yasmin_event_loop)
