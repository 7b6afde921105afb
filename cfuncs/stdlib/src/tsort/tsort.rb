# Topological order and strongly connected components, for a graph that has `tsort_each_node` and `tsort_each_child`.
module TSort
  VERSION = "0.2.0".freeze

  class Cyclic < StandardError; end

  # Tarjan's search, with a stack of its own so that a long chain of nodes cannot overflow Ruby's.
  class Search
    Visit = Struct.new(:node, :children, :lowest, :height)

    # `order` numbers the nodes as they are reached, and has nil for those whose component is complete.
    def initialize(each_child, order = {}, open = [])
      @each_child = each_child
      @order = order
      @open = open
    end

    def reached?(node) = @order.key?(node)

    def each_component_from(root)
      path = [enter(root)]
      while (visit = path.last)
        next follow(path, visit.children.pop) unless visit.children.empty?

        path.pop
        if visit.lowest == @order[visit.node]
          yield @open.slice!(visit.height..).each { |node| @order[node] = nil }
        elsif path.any?
          path.last.lowest = [path.last.lowest, visit.lowest].min
        end
      end
    end

    private

    def enter(node)
      visit = Visit.new(node, [], @order[node] = @order.size, @open.size)
      @open << node
      @each_child.call(node) { |child| visit.children.unshift(child) }
      visit
    end

    def follow(path, child)
      return path << enter(child) unless reached?(child)

      path.last.lowest = [path.last.lowest, @order[child]].min if @order[child]
    end
  end
  private_constant :Search

  class << self
    def tsort(each_node, each_child) = tsort_each(each_node, each_child).to_a
    def strongly_connected_components(*graph) = each_strongly_connected_component(*graph).to_a

    def tsort_each(each_node, each_child)
      return to_enum(__method__, each_node, each_child) unless block_given?

      each_strongly_connected_component(each_node, each_child) do |component|
        raise Cyclic, "topological sort failed: #{component.inspect}" if component.size > 1

        yield component.first
      end
    end

    def each_strongly_connected_component(each_node, each_child, &block)
      return to_enum(__method__, each_node, each_child) unless block

      search = Search.new(each_child)
      each_node.call { |node| search.each_component_from(node, &block) unless search.reached?(node) }
      nil
    end

    def each_strongly_connected_component_from(node, each_child, order = {}, open = [], &block)
      return to_enum(__method__, node, each_child, order, open) unless block

      number = order.size
      Search.new(each_child, order, open).each_component_from(node, &block)
      number
    end
  end

  def tsort = TSort.tsort(*tsort_graph)
  def tsort_each(&) = TSort.tsort_each(*tsort_graph, &)
  def strongly_connected_components = TSort.strongly_connected_components(*tsort_graph)
  def each_strongly_connected_component(&) = TSort.each_strongly_connected_component(*tsort_graph, &)

  def each_strongly_connected_component_from(node, order = {}, open = [], &)
    TSort.each_strongly_connected_component_from(node, tsort_graph.last, order, open, &)
  end

  def tsort_each_node = raise(NotImplementedError)
  def tsort_each_child(_node) = raise(NotImplementedError)

  private

  def tsort_graph = [->(&block) { tsort_each_node(&block) }, ->(node, &block) { tsort_each_child(node, &block) }]
end
