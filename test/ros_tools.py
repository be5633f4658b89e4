"""Nodes in the test's own process, over real DDS, in a namespace that no one else has."""

import time
from contextlib import contextmanager
from secrets import token_hex

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

PATIENCE_S = 120


class Graph:
    def __init__(self, context):
        self.namespace = f"test_{token_hex(4)}"
        self.options = {
            "context": context,
            "namespace": self.namespace,
            "cli_args": ["--ros-args", "-r", "/clock:=clock"],
        }
        self.executor = SingleThreadedExecutor(context=context)
        self.node = rclpy.create_node("test", **self.options)
        self.executor.add_node(self.node)

    def add(self, node_class, **parameters):
        node = node_class(parameters=parameters, **self.options)
        self.executor.add_node(node)
        return node

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline, "the awaited condition never came about"
            self.executor.spin_once(timeout_sec=0.01)

    def collect(self, message_class, topic, qos=1000):
        messages = []
        self.node.create_subscription(message_class, topic, messages.append, qos)
        return messages

    def call(self, service):
        client = self.node.create_client(Trigger, service)
        self.until(client.service_is_ready)
        answer = client.call_async(Trigger.Request())
        self.until(answer.done)
        return answer.result()


@contextmanager
def open_graph():
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    graph = Graph(context)
    try:
        yield graph
    finally:
        nodes = graph.executor.get_nodes()
        graph.executor.shutdown()
        for node in nodes:
            node.destroy_node()
        context.shutdown()
