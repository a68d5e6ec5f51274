"""What `gridplan bench`, `gridplan tune` and `nav2_bench` measure with."""
