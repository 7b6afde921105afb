# Keeping some of an Array's elements.
class Array
  def select
    return __enumerator(:select) { __size } unless defined?(yield)

    result = []
    index = 0
    while index < __size
      item = __at(index)
      result.__push(item) if yield item
      index += 1
    end
    result
  end
  alias filter select

  def reject
    return __enumerator(:reject) { __size } unless defined?(yield)

    result = []
    index = 0
    while index < __size
      item = __at(index)
      result.__push(item) unless yield item
      index += 1
    end
    result
  end

  def select!
    return __enumerator(:select!) { __size } unless defined?(yield)

    __check_unfrozen
    __retain { |item| yield item }
  end
  alias filter! select!

  def reject!
    return __enumerator(:reject!) { __size } unless defined?(yield)

    __check_unfrozen
    __retain { |item| yield(item) ? false : true }
  end

  def keep_if
    return __enumerator(:keep_if) { __size } unless defined?(yield)

    __select! { |item| yield item }
    self
  end

  def delete_if
    return __enumerator(:delete_if) { __size } unless defined?(yield)

    __reject! { |item| yield item }
    self
  end

  def delete(unwanted)
    deleted = nil
    changed = __retain do |item|
      next true unless __same?(item, unwanted)

      deleted = item
      false
    end
    changed ? deleted : (yield unwanted if defined?(yield))
  end

  def take_while
    return __enumerator(:take_while) unless defined?(yield)

    count = 0
    count += 1 while count < __size && yield(__at(count))
    __take(count)
  end

  def drop_while
    return __enumerator(:drop_while) unless defined?(yield)

    count = 0
    count += 1 while count < __size && yield(__at(count))
    __drop(count)
  end

  def uniq
    return __distinct unless defined?(yield) && __size > 1

    firsts = {}
    __each_element do |item|
      key = yield item
      firsts.__store(key, item) unless firsts.__key?(key)
    end
    firsts.__values
  end

  def uniq!
    __check_unfrozen
    distinct = defined?(yield) ? __uniq { |item| yield item } : __distinct
    __replace(distinct) unless distinct.__size == __size
  end

  # Gives nil if nothing was dropped. What the block has not yet seen stays, however it ends.
  primitive def retain
    kept = index = 0
    begin
      while index < __size
        item = __at(index)
        if yield item
          __store(kept, item) if kept < index
          kept += 1
        end
        index += 1
      end
    ensure
      __slice!(kept, index - kept) if kept < index
    end
    self if kept < index
  end
end
