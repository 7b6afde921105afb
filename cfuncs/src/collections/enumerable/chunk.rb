# Cutting an Enumerable into runs of neighbouring items.
module Enumerable
  def chunk(&classify)
    return __enumerator(:chunk) { __known_size } unless classify

    Enumerator.new do |chunks|
      key = run = nil
      __each_item do |item|
        label = classify.call(item)
        is_dropped = nil.equal?(label) || :_separator.equal?(label)
        is_alone = :_alone.equal?(label)
        if Symbol === label && !is_dropped && !is_alone && label.start_with?("_")
          raise "symbols beginning with an underscore are reserved"
        end
        next run.__push(item) if run && !is_dropped && !is_alone && __same?(key, label)

        chunks << [key, run] if run
        key = label
        run = is_dropped ? nil : [item]
      end
      chunks << [key, run] if run
      nil
    end
  end

  def slice_when(&separates)
    raise ArgumentError, "tried to create Proc object without a block" unless separates

    __runs { |run, item| run && separates.call(run.__last, item) }
  end

  def chunk_while(&joins)
    raise ArgumentError, "tried to create Proc object without a block" unless joins

    __runs { |run, item| run && !joins.call(run.__last, item) }
  end

  def slice_before(*patterns, &starts)
    starts = __boundary_test(patterns, starts)
    __runs { |_run, item| starts.call(item) }
  end

  def slice_after(*patterns, &ends)
    raise ArgumentError, "both pattern and block are given" if ends && !patterns.__empty?

    ends = __boundary_test(patterns, ends)
    Enumerator.new do |runs|
      run = []
      __each_item do |item|
        run.__push(item)
        next unless ends.call(item)

        full = run
        run = []
        runs << full
      end
      runs << run unless run.__empty?
      nil
    end
  end

  primitive def boundary_test(patterns, block)
    expected = block ? 0 : 1
    unless patterns.__size == expected
      raise ArgumentError, "wrong number of arguments (given #{patterns.__size}, expected #{expected})"
    end

    block || proc { |item| patterns[0] === item }
  end

  # The block is given the run so far, if there is one, and says whether the item starts another.
  primitive def runs(&starts)
    Enumerator.new do |runs|
      run = nil
      __each_item do |item|
        if starts.call(run, item) && run
          runs << run
          run = nil
        end
        (run ||= []).__push(item)
      end
      runs << run if run
      nil
    end
  end
end
